"""Move the pairs of one row to another Ray: by their context, or else by a three-way merge."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from raypatch.desk.diffs.move import Conflict, Moved, merge_file, move_hunks
from raypatch.desk.stock.rays import StockRays
from raypatch.node.catalog.loading import load_pair
from raypatch.node.catalog.model import Fix, Pair, Resolved, Row
from raypatch.node.catalog.pairs import contents_with, hunks_of
from raypatch.node.catalog.releases import nearest, release_number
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
    numbered = ((row, release_number(release)) for row in fix.rows for release in row.releases)
    beyond = [row for row, number in numbered if (number - own) * (target - own) > 0]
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
    return move_hunks(pair.path, stock, hunks, creates, deletes, trust_lines=trust_lines)


def merged(attempt: Attempt, survey: Survey, rays: StockRays) -> Attempt | None:
    """The attempt with each file that conflicts merged. None if its own Ray cannot be had."""
    source = attempt.source
    paths = {conflict.path for conflict in attempt.conflicts}
    base = rays.with_files_of(source) if paths else None
    if base is None:
        return None
    contents, present = dict(attempt.contents), dict(attempt.present)
    conflicts: list[Conflict] = []
    results = contents_with([Resolved(Fix("", ""), source)], base.stock)
    for path in sorted(paths):
        moved = merge_file(path, base.stock(path), survey.stock(path), results[path])
        contents[path], conflicts = moved.content, conflicts + moved.conflicts
        present.update({path: moved.present} if moved.present else {})
    edits = {path: each for path, each in attempt.edits.items() if path not in paths}
    return Attempt(source, contents, conflicts, present, edits)
