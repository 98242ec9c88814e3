"""A project's own selection: `[tool.raypatch]` in its pyproject.toml."""

from __future__ import annotations

import difflib
import glob
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from raypatch.errors import RefusedError, UsageError
from raypatch.node.catalog.request import Request, split_names
from raypatch.node.files.documents import member, strings
from raypatch.node.files.reading import as_utf8, read_file

_KEYS = ("patches", "with", "skip", "only", "no-builtin")
_IGNORE = "--no-config ignores that file."


def find_settings(
    paths: Sequence[str], rays_owner: Callable[[], int | None], warn: Callable[[str], None]
) -> tuple[Request, str] | None:
    """The settings and their file. `paths` are the project files, with the nearest first."""
    for path in paths:
        shown = os.path.abspath(path)
        try:
            document = _read(path)
            table = _table(document)
            if table is None:
                continue
            if path != paths[0] and not _has_member(document, path, os.path.dirname(paths[0])):
                raise ValueError("a nearer pyproject.toml is not a member of its uv workspace")
        except (ValueError, OSError) as error:
            why = getattr(error, "strerror", error)
            if path == paths[0]:
                kind = RefusedError if isinstance(error, OSError) else UsageError
                raise kind(f"{shown} cannot be used: {why}.", f"Correct it. {_IGNORE}") from error
            warn(f"any settings in {shown} are not used: {why}.")
            return None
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


def combined(flags: Request, settings: Request) -> Request:
    """Each flag replaces the setting of its name, and --only all that choose fixes."""
    if flags.only:
        settings = settings._replace(with_=(), skip=())
    skip = tuple(name for name in settings.skip if name not in flags.with_)
    request = Request._make(a or b for a, b in zip(flags, settings._replace(skip=skip)))
    return request if request.is_given else Request(defaults=True)


def _texts(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text and "\0" not in text for text in texts):
        raise ValueError(f"in [tool.raypatch], {key} must be a text or a list of texts")
    return texts


def _table(document: dict[str, Any]) -> Request | None:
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
    names = (split_names(_texts(table, key)) for key in ("only", "skip", "with"))
    return Request(tuple(_texts(table, "patches")), False, no_builtin, *names)


def _near_misses(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """The tables that have one of our keys, under a name like ours."""
    for key, inner in table.items():
        if isinstance(inner, dict):
            is_alike = difflib.get_close_matches("raypatch", key.lower().split("."), cutoff=0.8)
            if is_alike and inner.keys() & _KEYS:
                yield prefix + key
            yield from _near_misses(inner, f"{prefix}{key}.")


def _has_member(document: dict[str, Any], path: str, folder: str) -> bool:
    """Whether this project is the root of a uv workspace that holds the folder."""
    workspace = member(member(document["tool"], "uv", dict, {}), "workspace", dict, {})
    root = glob.escape(os.path.dirname(path))

    def has(key: str) -> bool:
        patterns = (os.path.join(root, pattern) for pattern in strings(workspace, key, str))
        found = (each for pattern in patterns for each in glob.iglob(pattern, recursive=True))
        return any(os.path.realpath(each) == os.path.realpath(folder) for each in found)

    return has("members") and not has("exclude")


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
