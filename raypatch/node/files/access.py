"""Refuse, before anything is written, a change that this user cannot make safely."""

import errno
import os
import shlex
import stat
from contextlib import suppress

from raypatch.errors import RefusedError, hint_for


def is_writable(folder: str) -> bool:
    return os.access(folder, os.W_OK | os.X_OK)


def require_writable(path: str) -> None:
    """Refuse if `path` cannot be replaced or made."""
    folder = os.path.dirname(path)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if is_writable(folder):
        return
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        raise RefusedError(
            f"{folder} cannot be written: it is on a read-only file system.", hint_for(errno.EROFS)
        )
    info = os.stat(folder)
    if os.geteuid() == 0:
        raise RefusedError(
            f"{folder} cannot be written, even by root. It belongs to {_user(info.st_uid)}.",
            "Run this as that user if the folder is on NFS, or if the container drops root's "
            f"capabilities. Otherwise look for the immutable flag: lsattr -d {shlex.quote(folder)}",
        )
    if os.geteuid() == info.st_uid:
        raise RefusedError(
            f"{folder} cannot be written: its mode is {stat.filemode(info.st_mode)}.",
            f"Make it writable, then run the command again: chmod u+wx {shlex.quote(folder)}",
        )
    raise _not_ours(folder, "cannot be written")


def require_replaceable(path: str) -> None:
    """Only root and the owner can keep a file's owner. Others must at least keep its group."""
    if not os.path.lexists(path):
        return
    info = os.stat(path) if os.path.exists(path) else os.lstat(path)
    owner, group = os.lstat(path).st_uid, os.lstat(path).st_gid
    anyone_reads = bool(info.st_mode & stat.S_IROTH)
    in_our_folder = os.stat(os.path.dirname(path)).st_uid == os.geteuid()
    if os.geteuid() in (0, owner) or (anyone_reads and in_our_folder):
        return
    if group not in (os.getegid(), *os.getgroups()):
        raise _not_ours(path, "cannot be replaced without changing its owner and its group")
    if not anyone_reads and _is_outside(owner, group):
        raise _not_ours(path, "cannot be replaced without taking its owner's access away")


def _is_outside(uid: int, gid: int) -> bool:
    """A uid with no account, as OpenShift gives out, is taken to be in the group."""
    import pwd

    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        return uid != 0 and gid not in os.getgrouplist(account.pw_name, account.pw_gid)
    return False


def _not_ours(path: str, problem: str) -> RefusedError:
    owner = _user(os.lstat(path).st_uid)
    return RefusedError(
        f"{path} {problem}: it belongs to {owner}, and this is uid {os.geteuid()}.",
        "Run this as that user or as root, or patch Ray where its image is built.",
    )


def _user(uid: int) -> str:
    import pwd

    with suppress(KeyError):
        return f"{pwd.getpwuid(uid).pw_name} (uid {uid})"
    return f"uid {uid}"
