"""Open logs that are compressed, or in archives, or in archives within those."""

from __future__ import annotations

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, Callable

NOT_LOGS = (".py", ".pyc", ".so", "runtime_resources")
"""A session's folder also holds the code of its jobs, and of whole environments."""
_MOST_LAYERS = 6
"""`ray cluster-dump` has four: it is a .tar.gz of .tar.gz files. A log in it may add a fifth."""
_OTHER_FORMATS = (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a")
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile)

Unread = Callable[[str], None]


def logs_in(stream: Any, name: str, unread: Unread, layers: int = 0) -> Iterator[tuple[Any, str]]:
    """Each plain stream in `stream`, with its name. Nothing is unpacked to disk."""
    stream = io.BufferedReader(stream)
    try:
        start = stream.peek(512)
        if layers > _MOST_LAYERS or start.startswith(_OTHER_FORMATS):
            unread(name)
        elif start.startswith(b"\x1f\x8b"):
            yield from logs_in(gzip.GzipFile(mode="rb", fileobj=stream), name, unread, layers + 1)
        elif start.startswith(b"PK\x03\x04") or start[257:262] == b"ustar":
            members = _zip_members if start.startswith(b"PK\x03\x04") else _tar_members
            for member, path in members(stream):
                if not any(part.endswith(NOT_LOGS) for part in path.split("/")):
                    yield from logs_in(member, f"{name}/{path}", unread, layers + 1)
        else:
            yield stream, name
    # zipfile raises the last two for a password, and for a method that it lacks.
    except (*DAMAGE, OSError, RuntimeError, NotImplementedError):
        unread(name)
    finally:
        stream.detach()  # or it would close what its caller still reads


def _tar_members(stream: Any) -> Iterator[tuple[Any, str]]:
    with tarfile.open(fileobj=stream, mode="r:" if stream.seekable() else "r|") as archive:
        for member in archive:
            if member.isfile():
                yield archive.extractfile(member), member.name


def _zip_members(stream: Any) -> Iterator[tuple[Any, str]]:
    with zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            with archive.open(member) as opened:
                yield opened, member.filename
