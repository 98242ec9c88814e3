"""The fixes that a bundle carries, in place of the built-in ones, and its request."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any, NamedTuple

from raypatch.node import BUILTIN_FIXES
from raypatch.node.catalog.catalog import SECURITY, Catalog
from raypatch.node.catalog.formats.request_json import (
    fixes_from_json,
    fixes_to_json,
    request_from_json,
    request_to_json,
)
from raypatch.node.catalog.model import Fix
from raypatch.node.catalog.request import Request
from raypatch.node.files.documents import member, parse_document

CARRIED, FORMAT = "raypatch/catalog.json", 3


class Carried(NamedTuple):
    catalog: Catalog
    """The built-in fixes that it has."""
    request: Request
    replaces: bool
    """Whether its request replaces a Ray's. If not, it amends that."""
    security_fixes: list[Fix]
    """All the built-in ones, for `audit`."""


def dump_carried(carried: Carried) -> bytes:
    """Every row must be loaded."""
    fixes, absent = carried.catalog
    document = {
        "format": FORMAT,
        "request": request_to_json(carried.request),
        "replaces": carried.replaces,
        "absent": absent,
        "fixes": fixes_to_json(fixes.values()),
        "unselected": fixes_to_json(f for f in carried.security_fixes if f.name not in fixes),
    }
    return json.dumps(document, separators=(",", ":")).encode()


def carried_from_json(document: Any) -> Carried:
    """Raises ValueError."""
    fixes, others = (fixes_from_json(member(document, k, dict)) for k in ("fixes", "unselected"))
    return Carried(
        Catalog(fixes, member(document, "absent", dict)),
        request_from_json(document.get("request")),
        member(document, "replaces", bool),
        [fix for _, fix in sorted({**fixes, **others}.items()) if SECURITY in fix.groups],
    )


@lru_cache(maxsize=1)
def own_bundle() -> Carried:
    return carried_from_json(parse_document(read_member(BUILTIN_FIXES, CARRIED) or b"", FORMAT))


def read_member(bundle: str, name: str) -> bytes | None:
    import zipfile

    with zipfile.ZipFile(bundle) as archive:
        return archive.read(name) if name in archive.namelist() else None
