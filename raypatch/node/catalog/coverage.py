"""Work out from rows alone which releases some fixes support."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from raypatch.node.catalog.model import BUILTIN, UNKNOWN, Fix, Resolved, StockHash
from raypatch.node.catalog.releases import in_order


def recorded_releases(fixes: Iterable[Fix]) -> list[str]:
    return in_order(release for fix in fixes for release in fix.releases)


def users_releases(fixes: Iterable[Fix]) -> list[str]:
    """The releases that users' folders have rows for."""
    rows = (row for fix in fixes for row in fix.rows if Resolved(fix, row).origin != BUILTIN)
    return in_order(release for row in rows for release in row.releases)


def recorded_hashes(fixes: Iterable[Fix], release: str) -> StockHash:
    """What the fixes' rows know of a release's files. Any other file's hash is unknown."""
    rows = (row for fix in fixes for row in fix.rows if release in row.releases)
    known = {path: found for row in rows for path, found in row.hashes.items() if found != UNKNOWN}
    return lambda path: known.get(path, UNKNOWN)


def resolve_recorded(fixes: Collection[Fix], release: str) -> dict[str, Resolved | None]:
    """Prefer each fix's own record of the release, since different nightlies share a version."""
    shared = recorded_hashes(fixes, release)
    own = {fix.name: fix.resolve(release, recorded_hashes([fix], release)) for fix in fixes}
    return {fix.name: own[fix.name] or fix.resolve(release, shared) for fix in fixes}


def supported_releases(fixes: Collection[Fix]) -> list[str]:
    """The releases that all of the fixes are known to support."""
    return [r for r in recorded_releases(fixes) if all(resolve_recorded(fixes, r).values())]
