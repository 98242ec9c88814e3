"""What comes with this raypatch: its own fixes and lists, or those that a bundle carries."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from raypatch.errors import PatchError, UnsupportedError
from raypatch.node import BUILTIN_FIXES, IN_BUNDLE
from raypatch.node.catalog.catalog import SECURITY, Catalog
from raypatch.node.catalog.formats.fix_json import FORMAT
from raypatch.node.catalog.formats.folder import read_folder
from raypatch.node.catalog.model import BUILTIN, Fix
from raypatch.node.catalog.request import Request
from raypatch.node.files.documents import parse_document
from raypatch.node.files.reading import read_file


def builtin() -> Catalog:
    if not IN_BUNDLE:
        return shipped()
    from raypatch.node.catalog.formats.bundle import own_bundle

    return own_bundle().catalog


def carried_request() -> tuple[Request, bool]:
    """If this is a bundle, what it was made with, and whether that replaces a Ray's request."""
    if not IN_BUNDLE:
        return Request(), False
    from raypatch.node.catalog.formats.bundle import own_bundle

    return own_bundle().request, own_bundle().replaces


def read_builtin(name: str) -> bytes:
    """A file that lies among the built-in fixes, and that a bundle has a copy of."""
    if not IN_BUNDLE:
        return read_file(f"{BUILTIN_FIXES}/{name}") or b""
    from raypatch.node.catalog.formats.bundle import read_member

    return read_member(BUILTIN_FIXES, f"raypatch/{name}") or b""


def security_fixes() -> list[Fix]:
    """The built-in ones. A bundle has their rows even if it was made without them."""
    if not IN_BUNDLE:
        return [fix for fix in shipped().fixes.values() if SECURITY in fix.groups]
    from raypatch.node.catalog.formats.bundle import own_bundle

    return own_bundle().security_fixes


def known_releases() -> list[str]:
    """Every built-in fix has a row for each, so one of them tells."""
    return security_fixes()[0].releases


def require_known(release: str) -> str:
    """Gives the public version, as of a patched wheel's."""
    public, known = release.partition("+")[0], known_releases()
    if public not in known:
        raise UnsupportedError(
            f"raypatch has no record of Ray {public}.",
            f"It knows the published releases from {known[0]} to {known[-1]}.",
        )
    return public


@contextmanager
def builtin_document(name: str) -> Iterator[dict[str, Any]]:
    try:
        yield parse_document(read_builtin(name), FORMAT)
    except ValueError as error:
        hint = "Reinstall raypatch."
        raise PatchError(f"{BUILTIN_FIXES}/{name} is damaged: {error}.", hint) from error


@lru_cache(maxsize=1)
def shipped() -> Catalog:
    """The fixes that come with raypatch. A bundle has its own in their place."""
    return Catalog(read_folder(BUILTIN_FIXES, BUILTIN))
