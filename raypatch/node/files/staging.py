"""Temporary files, and the owner and mode that they carry into place.

They all lie in one folder under one prefix, so that whoever holds the lock next can find
what a killed run left, whatever that run was doing.
"""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from raypatch.errors import naming
from raypatch.node.files.signals import unwinding_on_signals
from raypatch.node.files.streams import write_whole

_PREFIX = ".raypatch-tmp."


class Attributes(NamedTuple):
    mode: int
    uid: int
    gid: int


def attributes_of(path: str) -> Attributes:
    """For a link, the link's owner and its target's mode. A dead link has no useful mode."""
    info = os.lstat(path)
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else 0o644
    return Attributes(mode, info.st_uid, info.st_gid)


def temporary_name(folder: str) -> str:
    return os.path.join(folder, _PREFIX + os.urandom(8).hex())


def stage_file(folder: str, data: bytes, like: Attributes | None, mtime: int | None = None) -> str:
    """`mtime` is in nanoseconds. With no `like`, the file is the caller's, under their umask."""
    path = temporary_name(folder)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if like else 0o666)
    try:
        write_whole(descriptor, data)
        if like:
            _give(descriptor, like)
        if mtime is not None:
            os.utime(descriptor, ns=(mtime, mtime))
        # Linux starts writing the file out now, so the syncs that follow share one journal commit.
        with suppress(AttributeError, OSError):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    finally:
        os.close(descriptor)
    return path


def stage_folder(folder: str, like: Attributes | None) -> str:
    path = temporary_name(folder)
    os.mkdir(path, 0o700 if like else 0o777)
    if like:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            _give(descriptor, like)
        finally:
            os.close(descriptor)
    return path


def stage_link(folder: str, path: str) -> str | None:
    """A hard link, which is faster than a copy. None if it fails, or if a cache shares the file."""
    info, name = os.lstat(path), temporary_name(folder)
    if stat.S_ISREG(info.st_mode) and info.st_nlink == 1:
        with suppress(OSError):
            os.link(path, name)
            return name
    return None


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with naming(path):
            os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems can't sync folders
            raise
    finally:
        os.close(descriptor)


@contextmanager
def temporary_folder(parent: str | None = None) -> Iterator[str]:
    """A private folder that only SIGKILL leaves behind. `parent` defaults to the system's."""
    import tempfile

    with unwinding_on_signals():
        folder = tempfile.TemporaryDirectory(prefix="raypatch-", dir=parent)
        try:
            yield folder.name
            folder.cleanup()
        finally:
            if os.path.lexists(folder.name):  # also if the signal came during the clean-up
                folder.cleanup()


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[str]:
    """A folder for an engine. Whoever can write to `parent` can clear it up after a kill."""
    if parent is None:
        with temporary_folder() as path:
            yield path
    else:
        with swept(parent):
            like = attributes_of(parent)
            yield stage_folder(parent, like._replace(mode=0o700 | like.mode & 0o070))


def is_temporary(name: str) -> bool:
    return name.startswith(_PREFIX)


def leftovers(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in os.listdir(folder) if is_temporary(name)]


def sweep(folder: str) -> None:
    for path in leftovers(folder):
        remove_leftover(path)
    sync(folder)  # or a power cut would bring them back


def remove_leftover(path: str) -> None:
    """A file that another user's run left, and that we may not remove, is skipped."""
    try:
        _remove(path)
    except PermissionError:
        if os.geteuid() in (0, os.lstat(path).st_uid):
            raise


@contextmanager
def swept(folder: str) -> Iterator[None]:
    """Remove temporary files however the block ends, without hiding the block's own error."""
    with unwinding_on_signals():
        try:
            yield
            sweep(folder)
        except BaseException:
            with suppress(OSError):
                sweep(folder)
            raise


def _give(descriptor: int, like: Attributes) -> None:
    """Root keeps the owner and the group. Anyone else keeps the group, if they are in it."""
    info = os.fstat(descriptor)
    is_root = os.geteuid() == 0
    uid = like.uid if is_root else info.st_uid
    if (info.st_uid, info.st_gid) != (uid, like.gid):
        try:
            os.fchown(descriptor, uid, like.gid)
        except PermissionError as error:
            if info.st_uid != uid or error.errno != errno.EPERM:
                raise
    os.fchmod(descriptor, like.mode)


def _remove(path: str) -> None:
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
        return
    if os.access(path, os.R_OK):  # one that root had yet to hand over is empty
        for name in os.listdir(path):
            _remove(os.path.join(path, name))
    os.rmdir(path)
