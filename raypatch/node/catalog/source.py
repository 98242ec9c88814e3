"""Hash the catalogue behind a selection, so that settled.py can see that it is unchanged."""

from __future__ import annotations

from raypatch import __version__
from raypatch.node.catalog.formats.fix_json import fix_to_json
from raypatch.node.catalog.model import BUILTIN, Fix
from raypatch.node.catalog.request import Selection
from raypatch.node.files.reading import sha256
from raypatch.node.settled import catalogue_hash


def source_of(selection: Selection) -> str:
    """It is the same for a folder and its bundle, however an editor saved the folder's files."""
    if selection.source is not None:
        return selection.source
    builtin = catalogue_hash(__version__, list(selection.fixes))
    if not (selection.request and selection.request.patches) and all(
        fix.origin == BUILTIN for fix in selection.fixes.values()
    ):
        return builtin
    return sha256(ascii([builtin, *map(_facts, selection.fixes.values())]).encode())


def _facts(fix: Fix) -> object:
    rows = [(row.releases, row.outcome, row.hashes, row.results) for row in fix.rows]
    return fix.name, fix_to_json(fix), rows
