"""A Ray wheel, read as if it were installed."""

from __future__ import annotations

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from raypatch.errors import PatchError, UnsupportedError, UsageError
from raypatch.node.files.reading import RAY_FILE_LIMIT, hash_stream, too_large
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.locate import DIST_INFO
from raypatch.node.target.record import Record

_LIBRARY = r"ray-[^/]+\.data/(?:purelib|platlib)/"  # where the macOS wheels keep the package
_DOWNLOAD = "Get a wheel with `pip download --no-deps ray==VERSION`, and name that file."


class WheelFile:
    has_record = True
    hook_bundle = None

    def __init__(self, path: str, archive: zipfile.ZipFile, interpreter: Interpreter) -> None:
        self.path = path
        self.interpreter = interpreter
        self._archive = archive
        self.members = {re.sub("^" + _LIBRARY, "", m.filename): m for m in archive.infolist()}
        """By the name that each has once installed."""
        infos = {name.partition("/")[0] for name in self.members if ".dist-info/" in name}
        infos = set(filter(DIST_INFO.fullmatch, infos))
        if len(infos) != 1 or "ray/__init__.py" not in self.members:
            raise UnsupportedError(f"{path} is not a wheel of Ray.", _DOWNLOAD)
        self.info = infos.pop()
        self.record_name = f"{self.info}/RECORD"
        for name in ("RECORD", "METADATA"):
            if f"{self.info}/{name}" not in self.members:
                raise damaged(path, f"it has no {name}")

    def read(self, name: str) -> bytes | None:
        member = self.members.get(name)
        if member is None:
            return None
        if member.file_size > RAY_FILE_LIMIT:
            raise too_large(f"{name} in {self.path}", RAY_FILE_LIMIT)
        with _reading(self.path):
            data = self._archive.read(member)
        if name == self.record_name:
            return re.sub(rb'(?m)^("?)' + _LIBRARY.encode(), rb"\1", data)
        return data

    def open(self, name: str) -> IO[bytes]:
        return self._archive.open(self.members[name])

    def hash_of(self, name: str) -> str | None:
        if name not in self.members:
            return None
        with _reading(self.path), self.open(name) as stream:
            return hash_stream(stream)

    def sizes_under(self, folder: str) -> dict[str, int] | None:
        inside = ((n, m) for n, m in self.members.items() if n.startswith(f"{folder}/"))
        return {name: member.file_size for name, member in inside if not member.is_dir()} or None

    def conda_list(self) -> None:
        return None

    def is_executable(self, name: str) -> bool:
        return name in self.members and bool(self.members[name].external_attr >> 16 & 0o111)

    def reinstall_hint(self) -> str:
        return _DOWNLOAD

    def verify(self, record: Record) -> None:
        """Check every member against RECORD, in bounded memory."""
        for name in record.names():
            if name not in self.members and record.digest(name):
                raise damaged(self.path, f"it lacks {name}")
        for name, member in self.members.items():
            if member.is_dir() or name.startswith(self.record_name):
                continue
            if self.hash_of(name) != record.digest(name):
                raise damaged(self.path, f"{name} does not match the wheel's RECORD")


@contextmanager
def open_wheel(path: str, interpreter: Interpreter) -> Iterator[WheelFile]:
    if not os.path.isfile(path):
        raise UsageError(f"There is no wheel at {path!r}.", _DOWNLOAD)
    with open(path, "rb") as stream:
        with _reading(path):
            archive = zipfile.ZipFile(stream)
        with archive:
            yield WheelFile(path, archive, interpreter)


def damaged(path: str, problem: str) -> PatchError:
    return PatchError(f"{path} is damaged, or is not a wheel: {problem}.", _DOWNLOAD)


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise damaged(path, str(error) or "it ends too soon") from error
