"""A project's own selection: `[tool.raypatch]` in its pyproject.toml."""

from __future__ import annotations

import difflib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from raypatch.errors import RefusedError, UsageError
from raypatch.node.catalog.flags import Flags, split_names
from raypatch.node.files.reading import as_utf8, read_file

_KEYS = ("patches", "with", "skip", "only", "no-builtin")
_IGNORE = "--no-config ignores that file."


def find_settings(
    paths: Sequence[str], rays_owner: Callable[[], int | None]
) -> tuple[Flags, str] | None:
    """The settings and their file. `paths` are the project files, with the nearest first."""
    for path in paths:
        shown = os.path.abspath(path)
        try:
            table = _table(_read(path))
        except (ValueError, OSError) as error:
            why = getattr(error, "strerror", error)
            kind = RefusedError if isinstance(error, OSError) else UsageError
            raise kind(f"{shown} cannot be used: {why}.", f"Correct it. {_IGNORE}") from error
        if table is None:
            continue
        # The settings put code into Ray, and anyone can leave a file in /tmp.
        strangers = {os.lstat(path).st_uid, os.stat(path).st_uid} - {0, os.geteuid()}
        if strangers and (strangers := strangers - {rays_owner() or 0}):
            raise RefusedError(
                f"{shown} has raypatch's settings, but belongs to uid {min(strangers)}, "
                "who is not you, root or Ray's owner.",
                f"If you trust it, change its owner. {_IGNORE}",
            )
        folders = (os.path.join(os.path.dirname(path), folder) for folder in table.patches)
        return table._replace(patches=tuple(map(os.path.normpath, folders))), shown
    return None


def _texts(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text and "\0" not in text for text in texts):
        raise ValueError(f"in [tool.raypatch], {key} must be a text or a list of texts")
    return texts


def _table(document: dict[str, Any]) -> Flags | None:
    """Raises ValueError, also for a table that was surely meant to be ours."""
    tools = document.get("tool")
    table = tools.get("raypatch") if isinstance(tools, dict) else None
    if table is None:
        if near_miss := next(_near_misses(document), None):
            raise ValueError(f"it has [{near_miss}], and raypatch reads only [tool.raypatch]")
        return None
    if not isinstance(table, dict):
        raise ValueError("tool.raypatch is not a table")
    if unknown := table.keys() - _KEYS:
        keys = ", ".join(_KEYS)
        raise ValueError(f"[tool.raypatch] has no key {min(unknown)!r}. Its keys are {keys}")
    no_builtin = table.get("no-builtin", False)
    if not isinstance(no_builtin, bool):
        raise ValueError("in [tool.raypatch], no-builtin must be true or false")
    only, skip, with_ = (split_names(_texts(table, key)) for key in ("only", "skip", "with"))
    return Flags(tuple(_texts(table, "patches")), False, no_builtin, only, skip, with_)


def _near_misses(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """The tables that have one of our keys, under a name like ours."""
    for key, inner in table.items():
        if isinstance(inner, dict):
            is_alike = difflib.get_close_matches("raypatch", key.lower().split("."), cutoff=0.8)
            if is_alike and inner.keys() & _KEYS:
                yield prefix + key
            yield from _near_misses(inner, f"{prefix}{key}.")


def _read(path: str) -> dict[str, Any]:
    """A file that is not TOML, and that does not name raypatch, is none of our business."""
    data = read_file(path) or b""
    try:
        if sys.version_info >= (3, 15):  # the first to read TOML 1.1, as uv does
            import tomllib
        else:
            import tomli as tomllib
        return dict(tomllib.loads(as_utf8(data).decode()))
    except (ValueError, RecursionError, ImportError) as error:
        if b"raypatch" in data.lower().translate(None, b"\0-_"):
            raise ValueError(error) from error
        return {}
