"""A project's own selection: `[tool.raypatch]` in the nearest pyproject.toml."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from typing import Any

from raypatch.errors import RefusedError, UsageError
from raypatch.node.catalog.request import Request, split_names
from raypatch.node.files.reading import as_utf8, read_file

_KEYS = ("patches", "with", "skip", "only", "no-builtin")
_MAY_HAVE_TABLE = (
    rb"""(?m)^[\s\[]*(["']?tool["']?\s*[.=][\s{]*)?["']?raypatch["']?\s*(\]|\.|=\s*\{)"""
)
_IGNORE = "--no-config ignores that file."


def read_settings(path: str, rays_owner: Callable[[], int | None]) -> Request | None:
    """None if the file has no such table."""
    try:
        data = as_utf8(read_file(path) or b"") if os.access(path, os.R_OK) else b""
        tools = _parse(data.decode()).get("tool") if re.search(_MAY_HAVE_TABLE, data) else None
        table = tools.get("raypatch") if isinstance(tools, dict) else None
        if table is None:
            return None
        # The settings put code into Ray, and anyone can leave a file in /tmp.
        for owner in {os.lstat(path).st_uid, os.stat(path).st_uid} - {0, os.geteuid()}:
            if owner != rays_owner():
                raise RefusedError(
                    f"{path} has raypatch's settings, but belongs to uid {owner}, "
                    "who is not you, root or Ray's owner.",
                    f"If you trust it, change its owner. {_IGNORE}",
                )
        return _request(table, os.path.dirname(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} cannot be used: {error}.", f"Correct it. {_IGNORE}") from error


def combined(flags: Request, settings: Request) -> Request:
    """Each flag replaces the setting of its name, and --only all that choose fixes."""
    if flags.only:
        settings = settings._replace(with_=(), skip=())
    skip = tuple(name for name in settings.skip if name not in flags.with_)
    request = Request._make(a or b for a, b in zip(flags, settings._replace(skip=skip)))
    return request if any(request) else Request(defaults=True)


def _request(table: Any, folder: str) -> Request:
    if not isinstance(table, dict):
        raise ValueError("tool.raypatch is not a table")
    for key in table.keys() - _KEYS:
        raise ValueError(f"[tool.raypatch] has no key {key!r}. Its keys are {', '.join(_KEYS)}")
    no_builtin = table.get("no-builtin", False)
    if not isinstance(no_builtin, bool):
        raise ValueError("in [tool.raypatch], no-builtin must be true or false")
    folders = (os.path.normpath(os.path.join(folder, path)) for path in _texts(table, "patches"))
    names = (split_names(_texts(table, key)) for key in ("only", "skip", "with"))
    return Request(tuple(folders), False, no_builtin, *names)


def _texts(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text and "\0" not in text for text in texts):
        raise ValueError(f"in [tool.raypatch], {key} must be a text or a list of texts")
    return texts


def _parse(text: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        try:
            import tomli as tomllib
        except ImportError:
            raise ValueError("before Python 3.11, reading it needs the package tomli") from None
    return dict(tomllib.loads(text))
