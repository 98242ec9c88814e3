"""Bounded reading of files, as people really save them."""

from __future__ import annotations

import codecs
import errno
import hashlib
import os
import stat
from typing import BinaryIO

from raypatch.errors import naming
from raypatch.node.files.limits import INPUT_LIMIT, too_large


def digest(data: bytes | None) -> str | None:
    """The SHA-256 of a file's content. None stands for "no such file" throughout."""
    return None if data is None else sha256(data)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_stream(stream: BinaryIO, name: str) -> bytes:
    data = stream.read(INPUT_LIMIT + 1)
    if len(data) > INPUT_LIMIT:
        raise too_large(name, INPUT_LIMIT)
    return data


def read_file(path: str, limit: int = INPUT_LIMIT) -> bytes | None:
    """The content of a regular file, or None when there is nothing at `path`."""
    try:
        # O_NONBLOCK: a named pipe in a file's place must not hang us.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        if info.st_size > limit:
            raise too_large(path, limit)
        with naming(path):
            data = os.read(descriptor, info.st_size + 1)
            if len(data) != info.st_size:  # a short read, or the file is being written
                with open(descriptor, "rb", closefd=False) as stream:
                    data += stream.read()
        return data
    finally:
        os.close(descriptor)


def is_working_folder(path: str) -> bool:
    return path == "" or (
        os.path.exists(path) and os.path.exists(".") and os.path.samefile(path, ".")
    )


def as_utf8(data: bytes) -> bytes:
    """Undo what Windows tools add: a byte order mark, or UTF-16. Raises ValueError."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16").encode()
    return data[len(codecs.BOM_UTF8) :] if data.startswith(codecs.BOM_UTF8) else data
