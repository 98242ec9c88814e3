"""Validate names, paths and hashes. Each function returns its value, or raises ValueError."""

from __future__ import annotations

import re
from functools import lru_cache

from raypatch.node.catalog.releases import is_release, is_span

MANIFEST = "manifest.json"
"""Format 1 has a file of this name beside its fixes."""

_HEX = "0123456789abcdef"


def check_name(name: str) -> str:
    plain = name.replace("-", "").replace("_", "").replace(".", "")
    is_sound = plain.isascii() and plain.isalnum() and name[0].isalnum() and len(name) <= 100
    if not is_sound or name == MANIFEST:
        raise ValueError(f"{name!r} cannot be a name: use letters, digits, '-', '_' and '.'")
    return name


def check_line(text: str) -> str:
    if not text.isprintable() and re.search("[\0-\b\n-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise ValueError(f"{text!r} is not one line of text")
    return text


@lru_cache(maxsize=256)  # every row of a fix names the same few paths
def check_path(path: str) -> str:
    parts = path.split("/")
    if not {"", ".", ".."}.isdisjoint(parts) or "\\" in path or not path.isprintable():
        raise ValueError(f"{path!r} is not a path inside Ray's package")
    if "__pycache__" in parts or path.endswith((".pyc", ".orig")):
        raise ValueError(f"{path!r} is bytecode or a backup, which no fix may change")
    if len(path) > 1000 or len(parts[-1].encode()) > 200:
        raise ValueError(f"the path {path[:40]!r}... is too long")
    return path


def check_digest(value: object) -> str | None:
    if value is None or (isinstance(value, str) and len(value) == 64 and not value.strip(_HEX)):
        return value
    raise ValueError(f"{str(value)[:80]!r} is not a SHA-256")


def check_release(text: str) -> str:
    if not is_release(text):
        raise ValueError(f"{text[:80]!r} is not a release, such as 2.9.3")
    return text


def check_span(text: str) -> str:
    if not is_span(text):
        raise ValueError(f"{text[:80]!r} is not a release, or a range such as 2.40.0..2.48.0")
    return text
