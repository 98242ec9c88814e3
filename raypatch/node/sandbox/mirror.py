"""A copy of Ray's package in which every file is a link, except the changed ones."""

from __future__ import annotations

import os
import zlib

from raypatch.node.catalog.model import Contents
from raypatch.node.target.bytecode import CACHE


def mirror(source: str, copy: str, contents: Contents, share_bytecode: bool) -> None:
    if not contents:
        os.symlink(source, copy)
        return
    os.mkdir(copy)
    deeper: dict[str, dict[str, bytes | None]] = {}
    for path, content in contents.items():
        name, _, rest = path.partition("/")
        if rest:
            deeper.setdefault(name, {})[rest] = content
        elif content is not None:
            with open(f"{copy}/{name}", "wb") as stream:
                stream.write(content)
            stamp = zlib.crc32(content) >> 1  # so that no other content's bytecode passes for its
            os.utime(f"{copy}/{name}", (stamp, stamp))
    for name, inner in deeper.items():
        mirror(f"{source}/{name}", f"{copy}/{name}", inner, share_bytecode)
    for name in _entries(source):
        if name not in contents and name not in deeper and name != CACHE:
            os.symlink(f"{source}/{name}", f"{copy}/{name}")
    _mirror_bytecode(source, copy, contents, share_bytecode)


def _mirror_bytecode(source: str, copy: str, contents: Contents, share: bool) -> None:
    if share and os.path.isdir(source):
        os.makedirs(f"{source}/{CACHE}", exist_ok=True)
        os.symlink(f"{source}/{CACHE}", f"{copy}/{CACHE}")
        return
    os.mkdir(f"{copy}/{CACHE}")  # without the changed files' own, which Python may never check
    for name in _entries(f"{source}/{CACHE}"):
        if f"{name.partition('.')[0]}.py" not in contents:
            os.symlink(f"{source}/{CACHE}/{name}", f"{copy}/{CACHE}/{name}")


def _entries(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
