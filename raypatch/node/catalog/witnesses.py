"""A witness is one more file's hash in a row, which tells two Rays apart."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Callable, Mapping

from raypatch.node.catalog.model import UNKNOWN, Row

USUAL_WITNESS = "_private/worker.py"
"""It changes in nearly every release, and is the same in every build of one."""
BUILD_FILES = ("_version.py", "__init__.py")
"""Files that may contain a build's commit, and so are used as witnesses only as a last resort."""


def results_by_hashes(
    rows: Iterable[Row], hashes_of: Callable[[Row], Mapping[str, str | None]]
) -> dict[object, set[object]]:
    """For each set of known hashes, the different results that the rows have for it."""
    answers: dict[object, set[object]] = {}
    for row in rows:
        hashes = hashes_of(row)
        if hashes and UNKNOWN not in hashes.values() and not row.is_outdated:
            results = frozenset(row.results.items())
            answers.setdefault(frozenset(hashes.items()), set()).add(results)
    return answers


def told_apart(rows: Sequence[Row]) -> list[Row]:
    """Rows that no known hash distinguishes match only the releases that they list."""
    answers = results_by_hashes(rows, lambda row: row.hashes)

    def is_ambiguous(row: Row) -> bool:
        says_nothing = not (row.pairs or any(row.hashes.values()) or row.is_declared)
        return says_nothing or len(answers.get(frozenset(row.hashes.items()), ())) > 1

    def with_witness(row: Row) -> Row:
        free = (p for p in (*BUILD_FILES, USUAL_WITNESS, "actor.py") if p not in row.stock)
        return row._replace(witness={**row.witness, next(free, "raypatch-witness"): UNKNOWN})

    return [with_witness(row) if is_ambiguous(row) else row for row in rows]
