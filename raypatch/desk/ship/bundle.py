"""`bundle`: choose what a bundle carries, and refuse fixes that overlap on some release."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from raypatch.desk.folder.overlaps import find_overlaps
from raypatch.desk.stock.rays import expand_sources
from raypatch.errors import UnsupportedError
from raypatch.node.bundle import amending_bundle, selection_bundle
from raypatch.node.catalog.coverage import resolve_recorded, supported_releases, users_releases
from raypatch.node.catalog.loading import load_every_row
from raypatch.node.catalog.request import Request, Selection

SIZE_GOAL = 1000 * 1024
"""A ConfigMap holds 1 MiB, counted before base64. This leaves room for a script beside it."""


def build_bundle(selection: Selection, *, replaces: bool, releases: Collection[str] = ()) -> bytes:
    """Unless it `replaces` a node's request, it leaves that as it is, and has every fix."""
    _refuse_overlaps(selection)
    return (
        selection_bundle(selection, releases) if replaces else amending_bundle(Request(), releases)
    )


def served_releases(selection: Selection, spans: Iterable[str]) -> list[str]:
    """Those that all its fixes support. With `spans`, just those, which must all be supported."""
    supported = supported_releases(selection.fixes.values())
    asked = expand_sources(spans, supported)
    if lacking := [release for release in asked if release not in supported]:
        hint = "Name releases that all the fixes support, or first `port` yours to it."
        raise UnsupportedError(f"Not every selected fix supports Ray {lacking[0]}.", hint)
    return asked or supported


def _refuse_overlaps(selection: Selection) -> None:
    if releases := users_releases(selection.request.own.values()):  # tests cover the built-in ones
        loaded = list(map(load_every_row, selection.fixes.values()))
        for release in releases:
            found = filter(None, resolve_recorded(loaded, release).values())
            if overlaps := list(find_overlaps(found, None).values()):
                raise overlaps[0]
