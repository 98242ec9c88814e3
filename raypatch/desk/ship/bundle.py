"""`bundle`: choose what a bundle carries, and refuse fixes that overlap on some release."""

from __future__ import annotations

from raypatch.desk.folder.overlaps import find_overlaps
from raypatch.node.bundle import amending_bundle, selection_bundle
from raypatch.node.catalog.coverage import resolve_recorded, users_releases
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.loading import load_every_row
from raypatch.node.catalog.request import Request, Selection
from raypatch.node.catalog.selection import select

SIZE_GOAL = 768 * 1024
"""What fills a ConfigMap's 1 MiB, once it is in base64."""


def build_bundle(flags: Flags) -> tuple[bytes, Selection]:
    """With no selection, it leaves a node's request as it is. Also gives a stock Ray's fixes."""
    selection = select(flags)
    refuse_overlaps(selection)
    return selection_bundle(selection) if flags.is_given else amending_bundle(Request()), selection


def refuse_overlaps(selection: Selection) -> None:
    if releases := users_releases(selection.request.own.values()):  # tests cover the built-in ones
        loaded = list(map(load_every_row, selection.fixes.values()))
        for release in releases:
            found = filter(None, resolve_recorded(loaded, release).values())
            if overlaps := list(find_overlaps(found, None).values()):
                raise overlaps[0]
