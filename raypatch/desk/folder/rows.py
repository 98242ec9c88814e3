"""Add and remove rows, so that no two of a fix's rows disagree about the same files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Callable, Optional  # for aliases, on Python 3.8

from raypatch.node.catalog.model import UNAFFECTED, UNKNOWN, UPSTREAM, Hashes, Row, widened
from raypatch.node.catalog.releases import in_order, release_number
from raypatch.node.catalog.witnesses import (
    BUILD_FILES,
    USUAL_WITNESS,
    results_by_hashes,
    told_apart,
)

AtHand = Callable[[str], Optional[Hashes]]
"""Gives the hashes of another release, if they can be had without the network."""


def with_row(
    rows: Sequence[Row], new: Row, ray: Hashes, at_hand: AtHand, *, amends: bool = False
) -> list[Row]:
    """Record what was found on one Ray, in place of what was recorded for it before.

    With `amends`, the new pairs also replace those of other releases that have the same files.
    """
    (release,) = new.releases
    known = widened(_one_for_each_release(rows), new.stock)
    others = [r for r in known if r.releases != new.releases or not r.describes(release, ray.get)]
    others = [_filled(row, at_hand) for row in others]
    stock = {path: ray.get(path) for path in widened([*rows, new])[-1].stock}
    # Releases with the same files as this Ray must get the same result, or be told apart from it.
    alike = [row for row in others if row.stock == stock and not row.is_outdated]
    others = [row for row in others if row not in alike]
    witnesses = {path for row in (new, *alike) for path in row.witness}
    if not (witnesses or any(stock.values())):  # the files may merely have moved
        witnesses = {_witness_path(stock, ray, [], ())}
    new = new._replace(stock=stock, witness={path: ray.get(path) for path in sorted(witnesses)})
    disagreeing = [r for r in alike if r.describes("", ray.get) and r.results != new.results]
    if amends:
        amended = [row for row in disagreeing if row.pairs]
        unchecked = new._replace(checked="")
        alike = [unchecked._replace(releases=r.releases) if r in amended else r for r in alike]
        disagreeing = [row for row in disagreeing if row not in amended]
    if disagreeing:
        theirs = [found for row in disagreeing if (found := _hashes_at_hand(row, at_hand))]
        path = _witness_path(stock, ray, theirs, witnesses)
        new = new._replace(witness={**new.witness, path: ray.get(path)})
        alike = [_filled(r._replace(witness={**r.witness, path: UNKNOWN}), at_hand) for r in alike]
    return [*others, *alike, new]


def without_releases(rows: Iterable[Row], releases: Iterable[str]) -> list[Row]:
    dropped = set(releases)
    return [row for row in _one_for_each_release(rows) if row.releases[0] not in dropped]


def normalized(rows: Sequence[Row]) -> list[Row]:
    """Rows as they are stored: in order, and each with all the releases that it was seen in."""
    applying = [row for row in rows if row.pairs]
    touched = {path for row in applying for path in (*row.results, *row.relies_on)}
    first = min((release_number(r) for row in applying for r in row.releases), default=10**12)
    if touched and not any(row.ported for row in rows):
        stocks = ({p: h for p, h in sorted(row.stock.items()) if p in touched} for row in rows)
        rows = [row._replace(stock=stock) for row, stock in zip(rows, stocks)]
    groups: dict[object, list[Row]] = {}
    for row in told_apart(_without_needless_witnesses(rows)):
        facts = (frozenset(row.hashes.items()), frozenset(row.results.items()))
        # An outdated row has no results that would tell its pairs from another's.
        apart = len(groups) if row.is_outdated else None
        groups.setdefault((*facts, row.relies_on, row.checked, apart), []).append(row)
    merged = []
    for group in groups.values():
        releases = tuple(in_order(release for row in group for release in row.releases))
        row = group[0]._replace(releases=releases)
        if row.checked and not (row.pairs or row.ported):
            had_it = first < release_number(releases[-1])
            row = row._replace(outcome=UPSTREAM if had_it else UNAFFECTED)
        merged.append(row)
    return sorted(merged, key=lambda row: (release_number(row.releases[0]), row.releases))


def _without_needless_witnesses(rows: Sequence[Row]) -> list[Row]:
    answers = results_by_hashes(rows, lambda row: row.stock)

    def is_needless(row: Row) -> bool:
        agreed = len(answers.get(frozenset(row.stock.items()), ())) == 1
        return agreed and any(row.stock.values()) and not row.ported

    return [row._replace(witness={}) if is_needless(row) else row for row in rows]


def _one_for_each_release(rows: Iterable[Row]) -> list[Row]:
    return [row._replace(releases=(release,)) for row in rows for release in row.releases]


def _hashes_at_hand(row: Row, at_hand: AtHand) -> Hashes | None:
    (release,) = row.releases
    found = at_hand(release)
    return found if found and row.describes(release, found.get) else None


def _filled(row: Row, at_hand: AtHand) -> Row:
    """A declared row is left alone, since hashes would make a declaration look verified."""
    found = None if row.is_complete or row.is_declared else _hashes_at_hand(row, at_hand)
    if found is None:
        return row
    stock, witness = ({p: found.get(p) for p in each} for each in (row.stock, row.witness))
    return row._replace(stock=stock, witness=witness)


def _witness_path(
    touched: Iterable[str], ray: Hashes, others: Sequence[Hashes], taken: Iterable[str]
) -> str:
    """A file that tells this Ray from the others: the usual one, or one near the touched files."""
    near, unusable = min(touched, default=""), {*touched, *taken}

    def rank(path: str) -> tuple[object, ...]:
        alike = sum(other.get(path) == ray[path] for other in others)
        # With no other to compare, a build's own file is the surest to differ.
        is_last_resort = (path in BUILD_FILES) == bool(others)
        nearness = os.path.commonpath([f"/{path}", f"/{near}"]).rstrip("/").count("/")
        return alike, path != USUAL_WITNESS, is_last_resort, -nearness, path

    sources = [path for path in ray if path.endswith(".py") and path not in unusable]
    return min(sources, key=rank, default=USUAL_WITNESS)
