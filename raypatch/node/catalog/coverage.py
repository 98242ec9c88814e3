"""Work out from rows alone which releases some fixes support, and whether they overlap."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import combinations

from raypatch.node.catalog.model import BUILTIN, UNKNOWN, Fix, Pair, Resolved, StockHash
from raypatch.node.catalog.pairs import combined_edits
from raypatch.node.catalog.releases import in_order


def recorded_releases(fixes: Iterable[Fix]) -> list[str]:
    return in_order(release for fix in fixes for release in fix.releases)


def users_releases(fixes: Iterable[Fix]) -> list[str]:
    """The releases that users' folders have rows for."""
    return in_order(
        release
        for fix in fixes
        for row in fix.rows
        for release in row.releases
        if Resolved(fix, row).origin != BUILTIN
    )


def recorded_hashes(fixes: Iterable[Fix], release: str) -> StockHash:
    """What the fixes' rows know of a release's files. Any other file's hash is unknown."""
    known = {
        path: found
        for fix in fixes
        for row in fix.rows
        if release in row.releases
        for path, found in row.hashes.items()
        if found != UNKNOWN
    }
    return lambda path: known.get(path, UNKNOWN)


def resolve_recorded(fixes: Collection[Fix], release: str) -> dict[str, Resolved | None]:
    """Prefer each fix's own record of the release, since different nightlies share a version."""
    shared = recorded_hashes(fixes, release)
    return {
        fix.name: fix.resolve(release, recorded_hashes([fix], release))
        or fix.resolve(release, shared)
        for fix in fixes
    }


def unserved(fixes: Collection[Fix], releases: Iterable[str]) -> dict[str, list[str]]:
    """For each fix, those of the releases that it is not known to support."""
    found: dict[str, list[str]] = {}
    for release in releases:
        for name, resolved in resolve_recorded(fixes, release).items():
            if resolved is None:
                found.setdefault(name, []).append(release)
    return found


def served_releases(fixes: Collection[Fix]) -> list[str]:
    """The releases that all of the fixes are known to support."""
    return [r for r in recorded_releases(fixes) if all(resolve_recorded(fixes, r).values())]


def refuse_overlaps(fixes: Iterable[Fix]) -> None:
    """Raise any error that `apply` would raise on some release. Every row must be loaded."""
    by_file: dict[tuple[str, str | None], list[tuple[Resolved, Pair]]] = {}
    for fix in fixes:
        for row in fix.rows:
            for pair in () if row.is_outdated else row.pairs:
                by_file.setdefault((pair.path, pair.stock), []).append((Resolved(fix, row), pair))
    tried = set()
    for users in by_file.values():
        for (first, one), (second, other) in combinations(users, 2):
            key = (one.diff, other.diff)
            if first.name != second.name and key not in tried and _can_meet(first, second):
                tried.add(key)
                combined_edits({first.name: one, second.name: other})


def _can_meet(first: Resolved, second: Resolved) -> bool:
    """Whether both rows could match one Ray of one of their releases."""
    known = {p: h for each in (first, second) for p, h in each.row.hashes.items() if h != UNKNOWN}

    def is_chosen(each: Resolved, release: str) -> bool:
        found = each.fix.resolve(release, lambda path: known.get(path, UNKNOWN))
        return found is not None and found.row is each.row

    releases = (*first.row.releases, *second.row.releases)
    return any(is_chosen(first, release) and is_chosen(second, release) for release in releases)
