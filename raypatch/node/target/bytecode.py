"""Find the .pyc files of a source, at every optimisation level and for every Python."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from raypatch.node.files.names import name_of, path_of
from raypatch.node.target.compiler import HASH_BASED
from raypatch.node.target.locate import Install

CACHE = "__pycache__"
_PYC = rf"(.*/){CACHE}/([^/]+?)\.([a-z]+-?\d+t?)(?:\.opt-([12])|(-[\w.-]+))?\.pyc"


def source_name(name: str) -> str | None:
    """The source of a .pyc, or None if `name` is not one."""
    match = re.fullmatch(_PYC, name) if name.endswith(".pyc") else None
    return f"{match[1]}{match[2]}.py" if match else None


def level_for(name: str, tag: str) -> int | None:
    """The optimisation level of a .pyc, or None if the Python with `tag` cannot build it."""
    match = re.fullmatch(_PYC, name)
    return int(match[4] or 0) if match and match[3] == tag and not match[5] else None


def find_bytecode(install: Install, paths: Iterable[str]) -> dict[str, dict[str, int]]:
    """For each path under Ray, the names of its .pyc files, with their flags."""
    found: dict[str, dict[str, int]] = {path: {} for path in paths}
    stems = tuple({os.path.basename(path).partition(".")[0] + "." for path in found})
    for cache in {f"{os.path.dirname(name_of(path))}/{CACHE}" for path in found}:
        folder = install.path(cache + "/")
        if not os.access(folder, os.R_OK | os.X_OK) or not os.path.isdir(folder):
            continue
        for entry in (name for name in os.listdir(folder) if name.startswith(stems)):
            path = path_of(source_name(f"{cache}/{entry}") or "")
            if path in found:
                flags = _flags(folder + entry)
                # Root's imports leave folders that the owner cannot write to. Python itself
                # sees that a .pyc which goes by time is stale, so those may stay.
                if flags & HASH_BASED or os.access(folder, os.W_OK):
                    found[path][f"{cache}/{entry}"] = flags
    return found


def _flags(path: str) -> int:
    try:
        with open(path, "rb") as stream:
            return int.from_bytes(stream.read(8)[4:], "little") & 0b11
    except (FileNotFoundError, PermissionError):
        return 0
