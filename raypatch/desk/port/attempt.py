"""Move the pairs of one row to another Ray."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from raypatch.desk.diffs.move import Conflict, Moved, move_hunks
from raypatch.node.catalog.loading import load_pair
from raypatch.node.catalog.model import Fix, Pair, Resolved, Row, pairs_by_path
from raypatch.node.catalog.pairs import combined_result, hunks_of
from raypatch.node.catalog.releases import nearest, release_number
from raypatch.node.change.contents import check_compiles
from raypatch.node.diffs.model import Edit, Hunk
from raypatch.node.files.reading import as_utf8
from raypatch.node.target.survey import Survey


class Attempt(NamedTuple):
    """The pairs of one row, moved to this Ray."""

    source: Row
    """With its pairs loaded."""
    contents: dict[str, bytes | None]
    conflicts: list[Conflict]
    present: dict[str, int]
    """How many hunks this Ray has already, in each file that has any."""
    edits: Mapping[str, Sequence[Edit]]
    """For each file whose hunks all fit, their edits."""


def sources(fix: Fix, survey: Survey) -> list[Row]:
    """The rows to move pairs from: this Ray's own, and then those of the nearest releases."""
    target = release_number(survey.release)

    def rank(row: Row) -> tuple[bool, int]:
        distance = min(abs(release_number(release) - target) for release in row.releases)
        return not row.describes(survey.release, survey.stock_hash), distance

    return sorted((row for row in fix.rows if row.pairs), key=rank)


def missing_paths(source: Row, fix: Fix, survey: Survey) -> list[str]:
    """The files in which this Ray may need more than the row's pairs, to have the whole fix.

    Those are the files that other rows change on this Ray's side of it, and those in
    which the row's own Ray had part of the fix already.
    """
    if source.describes(survey.release, survey.stock_hash):
        return []
    target = release_number(survey.release)
    own = release_number(nearest(source.releases, survey.release))
    beyond = [
        row
        for row in fix.rows
        if any((release_number(release) - own) * (target - own) > 0 for release in row.releases)
    ]
    wanted = {path for row in beyond for path in row.results if survey.stock_hash(path)}
    wanted.difference_update(source.results)
    # A later Ray may have lost that part again. It is trusted only if no row could supply the part.
    supplied = {path for row in fix.rows for path in row.results if path not in row.relies_on}
    wanted.update(path for path in source.relies_on if target < own or path in supplied)
    return sorted(path for path in wanted if source.stock[path] != survey.stock_hash(path))


def attempt(source: Row, survey: Survey, origin: str = "") -> Attempt:
    moved, loaded = {}, []
    for stored in source.pairs:
        is_own = stored.stock == survey.stock_hash(stored.path)
        pair = load_pair(stored, survey.stock if is_own else None, origin)
        loaded.append(pair)
        moved[pair.path] = move_pair(pair, hunks_of(pair), survey, trust_lines=is_own)
    contents = {path: each.content for path, each in moved.items()}
    conflicts = [conflict for each in moved.values() for conflict in each.conflicts]
    present = {path: each.present for path, each in moved.items() if each.present}
    edits = {path: each.edits for path, each in moved.items() if not each.conflicts}
    return Attempt(source._replace(pairs=tuple(loaded)), contents, conflicts, present, edits)


def move_pair(pair: Pair, hunks: Sequence[Hunk], survey: Survey, *, trust_lines: bool) -> Moved:
    # The diff's own header tells, since an outdated pair's hashes may be unknown.
    header = as_utf8(pair.diff).partition(b"\n@@")[0]
    creates, deletes = (mark + b" /dev/null" in header for mark in (b"---", b"+++"))
    stock = survey.stock(pair.path)
    return move_hunks(
        pair.path, stock, hunks, creates=creates, deletes=deletes, trust_lines=trust_lines
    )


def check_combines(fix: Resolved, others: Iterable[Resolved], survey: Survey) -> None:
    """Refuse a fix that `apply` would refuse beside these others. All are loaded."""
    changes = {}
    for path, pairs in pairs_by_path([*others, fix]).items():
        if fix.name in pairs and len(pairs) > 1:
            stock = survey.stock(path)
            changes[path] = (stock, combined_result(pairs, stock), " with ".join(pairs))
    check_compiles(changes, survey.tree.interpreter)
