"""One hash for a selection, whether it comes from folders, from a bundle or from a hook."""

from raypatch.node.catalog.formats.request_json import description_of
from raypatch.node.catalog.model import Fix
from raypatch.node.catalog.request import Selection
from raypatch.node.stamp import catalogue_hash, hash_of


def identity_of(selection: Selection) -> str:
    if selection.identity:
        return selection.identity
    steps, own, _ = selection.request
    facts = [(name, description_of(own[name]), _rows(own[name])) for name in sorted(own)]
    return hash_of([catalogue_hash(), list(map(tuple, steps)), sorted(selection.fixes), facts])


def _rows(fix: Fix) -> "list[str]":
    each = ((row.releases, row.hashes.items(), row.results.items()) for row in fix.rows)
    return sorted(ascii([sorted(part) for part in parts]) for parts in each)
