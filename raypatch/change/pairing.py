"""Make pairs for one Ray: from new contents, or by moving the pairs of another row."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from raypatch.catalog.loading import load_pair
from raypatch.catalog.model import APPLIES, Contents, Fix, Pair, Resolved, Row, pairs_by_path
from raypatch.catalog.pairs import combined_result, hunks_of, with_texts
from raypatch.catalog.releases import nearest, release_number
from raypatch.catalog.validation import check_path
from raypatch.change.render import check_compiles
from raypatch.diffs.compare import compare
from raypatch.diffs.model import Edit, Hunk, split_lines
from raypatch.diffs.move import Conflict, Moved, move_hunks
from raypatch.diffs.render import unique_context
from raypatch.errors import PatchError
from raypatch.files.limits import INPUT_LIMIT, PAIR_COUNT_LIMIT, too_large
from raypatch.files.names import name_of
from raypatch.files.reading import as_utf8, digest
from raypatch.target.survey import Survey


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


def new_row(
    name: str,
    contents: Contents,
    survey: Survey,
    relies_on: Iterable[str] = (),
    edits: Mapping[str, Sequence[Edit]] = {},
) -> Row:
    """A row with a pair for each file that differs from stock. It may end up with none.

    A pair that was only moved gives its `edits`, so that releases go on sharing one copy of it.
    """
    changed = [p for p in sorted(map(valid_path, contents)) if contents[p] != survey.stock(p)]
    if len(changed) > PAIR_COUNT_LIMIT:
        raise PatchError(
            f"{name} changes {len(changed):,} files, past the limit of {PAIR_COUNT_LIMIT:,}.",
            "A change of that size needs a build of Ray, not a patch.",
        )
    pairs = tuple(_pair(p, survey.stock(p), contents[p], edits.get(p, ())) for p in changed)
    check_compiles(
        {p: (survey.stock(p), contents[p], name) for p in changed}, survey.tree.interpreter
    )
    relied_on = tuple(sorted(set(relies_on))) if pairs else ()
    stock = {path: survey.stock_hash(path) for path in sorted({*changed, *relied_on})}
    return Row((survey.release,), APPLIES, stock, pairs, relies_on=relied_on)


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


def valid_path(path: str) -> str:
    try:
        return check_path(path)
    except ValueError as error:
        raise PatchError(f"{error}.", "A fix changes text files under ray/.") from error


def _pair(path: str, stock: bytes | None, content: bytes | None, edits: Sequence[Edit]) -> Pair:
    if b"\0" in (stock or b"") or b"\0" in (content or b""):
        raise PatchError(
            f"{name_of(path)} is a binary file, or was saved as UTF-16.",
            "A fix changes only text files. Save it as UTF-8, or leave it out.",
        )
    lines = split_lines(stock)
    edits = edits or compare(lines, split_lines(content))
    pair = with_texts(
        Pair(path, digest(stock), digest(content)), edits, unique_context(edits, lines)
    )
    if max(len(pair.diff), len(pair.patch or b"")) > INPUT_LIMIT:
        raise too_large(f"The pair for {name_of(path)}", INPUT_LIMIT)
    return pair
