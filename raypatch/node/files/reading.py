"""Read files as people really save them, within limits, so that none can fill the memory."""

from __future__ import annotations

import codecs
import errno
import hashlib
import os
import stat
from typing import IO, BinaryIO

from raypatch.errors import PatchError, naming

MIB = 1024 * 1024
INPUT_LIMIT = 16 * MIB
"""A diff, a pair file, or a JSON file in a folder of fixes."""
SELECTION_LIMIT = 64 * MIB
"""All the diffs of the selected fixes."""
STATE_LIMIT = 64 * MIB
"""A node's state file."""
RAY_FILE_LIMIT = 64 * MIB
"""One of Ray's files, installed or in a wheel."""
CONDA_LIST_LIMIT = 64 * MIB
"""conda's list of the files of one package."""
PAIR_COUNT_LIMIT = 10_000
"""The files that one fix changes."""

NOT_A_FILE = "not-a-file"
_CHUNK = 256 * 1024


def digest(data: bytes | None) -> str | None:
    """The SHA-256 of a file's content. None stands for "no such file" throughout."""
    return None if data is None else sha256(data)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hash_stream(stream: IO[bytes]) -> str:
    hasher = hashlib.sha256()
    while chunk := stream.read(_CHUNK):
        hasher.update(chunk)
    return hasher.hexdigest()


def hash_file(path: str) -> str | None:
    """The SHA-256 of a file of any size, None if there is nothing at `path`, or NOT_A_FILE."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a named pipe must not hang us
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            return NOT_A_FILE
        with open(descriptor, "rb", buffering=0, closefd=False) as stream:
            return hash_stream(stream)
    finally:
        os.close(descriptor)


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
    exists = os.path.exists(path) and os.path.exists(".")
    return path == "" or (exists and os.path.samefile(path, "."))


def as_utf8(data: bytes) -> bytes:
    """Undo what Windows tools add: a byte order mark, or UTF-16. Raises ValueError."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16").encode()
    return data[len(codecs.BOM_UTF8) :] if data.startswith(codecs.BOM_UTF8) else data


def too_large(name: str, limit: int) -> PatchError:
    hint = "Check that it is the right file, or split the change."
    return PatchError(f"{name} is larger than the limit of {limit // MIB} MiB.", hint)
