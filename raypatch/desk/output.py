"""Write one output file whole, or not at all."""

from __future__ import annotations

import fcntl
import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from raypatch.errors import UsageError
from raypatch.node.files.signals import unwinding_on_signals
from raypatch.node.files.staging import sync

_PREFIX = ".raypatch-out."


@contextmanager
def whole_file(path: str, mode: int = 0o666) -> Iterator[BinaryIO]:
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path} is a folder or a device.", "Give -o the name of a file.")
    folder = os.path.dirname(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    for abandoned in glob.glob(f"{glob.escape(folder)}/{_PREFIX}*"):
        with suppress(OSError):  # it is still being written, or is another user's
            _remove_unless_locked(abandoned)
    with unwinding_on_signals():
        temporary, descriptor = _locked_temporary(folder, mode)
        try:
            with open(descriptor, "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                os.rename(temporary, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
    with suppress(PermissionError):  # a folder that takes files, but cannot be read
        sync(folder)


def _locked_temporary(folder: str, mode: int) -> tuple[str, int]:
    while True:
        path = os.path.join(folder, _PREFIX + os.urandom(8).hex())
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with suppress(OSError):  # where nothing can be locked, nothing is removed either
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.path.exists(path):  # until it was locked, another run could take it for abandoned
            return path, descriptor
        os.close(descriptor)


def _remove_unless_locked(path: str) -> None:
    """A killed run leaves its file. A run that is still writing holds a lock on it."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as stream:
        fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
        os.unlink(path)
