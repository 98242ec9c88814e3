"""The folders that fixes have removed, as the state file records them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from raypatch.node.catalog.formats.state_entry import pack, unpack
from raypatch.node.catalog.model import Resolved
from raypatch.node.catalog.validation import check_digest, check_path
from raypatch.node.files.documents import member, parse_document, strings
from raypatch.node.files.names import is_under, name_of
from raypatch.node.files.reading import sha256
from raypatch.node.target.locate import REMOVED, Tree
from raypatch.node.target.record import RecordRow, Repeats, row_from_json


class Backup(NamedTuple):
    digest: str
    size: int


class Removed(NamedTuple):
    """During a change, it has both the folders that leave and those that come back."""

    fixes: tuple[Resolved, ...] = ()
    folders: tuple[str, ...] = ()
    """Those of the fixes' folders that the installer had listed."""
    rows: Mapping[str, RecordRow] = {}
    """The stock rows of RECORD that were taken out."""
    backups: Mapping[str, Backup] = {}
    """By the name that each file had."""
    repeats: Repeats = ()
    """The further rows of names in `rows`."""

    def holds(self, name: str) -> bool:
        return is_under(name, map(name_of, self.folders))


def backup_folder(tree: Tree) -> str:
    return f"{tree.info}/{REMOVED}"


def old_journal_name(tree: Tree) -> str:
    """raypatch 0.3 kept this record in a file of its own."""
    return f"{backup_folder(tree)}.json"


def backup_name(tree: Tree, name: str) -> str:
    """With no folder or ending, so that nothing takes it for a module, a jar or a package."""
    return f"{backup_folder(tree)}/{sha256(os.fsencode(name))[:16]}"


def removed_to_json(removed: Removed, release: str) -> dict[str, object]:
    return {**removed._asdict(), "fixes": [pack(fix, release) for fix in removed.fixes]}


def parse_old_journal(data: bytes) -> Removed:
    return removed_from_json(parse_document(data, 1))


def removed_from_json(document: Any) -> Removed:
    """Raises ValueError."""
    removed = Removed(
        tuple(map(unpack, member(document, "fixes", list))),
        strings(document, "folders", check_path),
        {name: row_from_json(row) for name, row in member(document, "rows", dict).items()},
        {name: _backup(entry) for name, entry in member(document, "backups", dict).items()},
        tuple(map(_repeat, member(document, "repeats", list))),
    )
    if not all(name in removed.rows for name, _ in removed.repeats):
        raise ValueError("its rows and its repeats do not agree")
    if not {path for fix in removed.fixes for path in fix.fix.removes}.issuperset(removed.folders):
        raise ValueError("its fixes and its folders do not agree")
    for name in [*removed.rows, *removed.backups]:
        if (
            not removed.holds(name)
            or "\n" in name
            or "\0" in name
            or os.path.normpath(name) != name
        ):
            raise ValueError(f"{name!r} is not in a removed folder")
    return removed


def _repeat(entry: object) -> tuple[str, RecordRow]:
    name, row = entry if isinstance(entry, list) else (None, None)
    return str(name), row_from_json(row)


def _backup(entry: object) -> Backup:
    digest, size = entry if isinstance(entry, list) else (None, None)
    if not (check_digest(digest) and isinstance(size, int)):
        raise ValueError(f"{str(entry)[:80]} is not a hash and a size")
    return Backup(str(digest), size)
