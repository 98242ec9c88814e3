"""Root runs Ray's code as the user who owns it, since that user could have changed the code."""

from __future__ import annotations

import os
import pwd
import stat
import tempfile
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from raypatch.errors import RefusedError
from raypatch.node.files.programs import run_program

_BECOME = """
import os, sys
uid, gid, *groups = map(int, sys.argv[1].split())
os.setgroups(groups), os.setgid(gid), os.setuid(uid)
os.execv(sys.argv[2], sys.argv[2:])
"""


class User(NamedTuple):
    uid: int
    gid: int
    home: str
    prefix: list[str]
    """Put before a command, this runs it as that user."""


def hand_over(top: str, user: User) -> None:
    """From the bottom up, so that the user cannot get into a private `top` until root is done."""
    for parent, folders, files in os.walk(top, topdown=False):
        for name in folders + files:
            os.lchown(f"{parent}/{name}", user.uid, user.gid)
    os.lchown(top, user.uid, user.gid)


@lru_cache(maxsize=8)
def owner_of(python: str, package: str) -> User | None:
    """None if that is root, or a user who cannot run this Python, so that only root runs Ray."""
    info = os.stat(package)
    if info.st_uid == 0:
        return None
    uid, gid, home, groups = info.st_uid, info.st_gid, "/", []
    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        gid, home = account.pw_gid, account.pw_dir
        groups = os.getgrouplist(account.pw_name, gid)
    prefix = [python, "-I", "-S", "-B", "-c", _BECOME, " ".join(map(str, [uid, gid, *groups]))]
    reads = "import os, sys; os.listdir(sys.argv[1])"
    probe = [*prefix, python, "-I", "-S", "-B", "-c", reads, package]
    return User(uid, gid, home, prefix) if run_program(probe, seconds=60).code == 0 else None


def temporary_root(user: User | None) -> str:
    folders = ["/tmp", "/var/tmp", "/dev/shm"]
    with suppress(OSError):
        folders.insert(0, tempfile.gettempdir())
    for folder in map(os.path.realpath, folders):
        if os.access(folder, os.W_OK | os.X_OK) and (user is None or _anyone_can_enter(folder)):
            return folder
    hint = "Set TMPDIR to a folder that Ray's owner can write to. `apply` also takes --no-trial."
    raise RefusedError("There is no temporary folder in which to test the change.", hint)


def _anyone_can_enter(folder: str) -> bool:
    is_open = bool(os.stat(folder).st_mode & stat.S_IXOTH)
    return is_open and (folder == "/" or _anyone_can_enter(os.path.dirname(folder)))
