"""Write one output file whole, or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from raypatch.errors import UsageError
from raypatch.hints import BinaryIO
from raypatch.install.lock import locked
from raypatch.install.staging import sweep, temporary_name


@contextmanager
def whole_file(path: str, mode: int = 0o666) -> Iterator[BinaryIO]:
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path} is a folder or a device.", "Give -o the name of a file.")
    folder = os.path.dirname(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    temporary = temporary_name(folder)
    with locked(folder, exclusive=True):
        with suppress(PermissionError):  # in a shared folder, they may be someone else's
            sweep(folder)
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(temporary, flags, mode), "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            os.rename(temporary, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
