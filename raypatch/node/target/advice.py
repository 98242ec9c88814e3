"""The `apply` command that adds some fixes to those that Ray has."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from raypatch.errors import RaypatchError
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.model import Fix
from raypatch.node.catalog.request import NO_FIXES, Selection
from raypatch.node.hints import command
from raypatch.node.target.listing import View
from raypatch.node.target.survey import Survey

_MOST_NAMES = 4


def would_change(fix: Fix, survey: Survey, is_applied: bool) -> bool:
    """An applied fix may have a newer version, and one with no row may still be adapted."""
    resolved = fix.resolve(survey.release, survey.stock_hash)
    if resolved is None or resolved.is_declared_upstream:
        return not is_applied
    results = [old.row.results for old in survey.state.fixes if old.name == fix.name]
    return bool(resolved.pairs) and not (is_applied and resolved.row.results in results)


def cure_command(ray: View, curing: Collection[Fix]) -> str:
    """Where many fixes are needed, it names only those that a plain `apply` does not bring."""
    flags, names = ray.flags, sorted(fix.name for fix in curing)
    found = ray.resolve({fix.name: fix for fix in curing})
    plain: Selection = NO_FIXES
    with suppress(RaypatchError):  # `apply` says what is wrong with Ray's request
        plain = ray.amended()
    if len(names) > _MOST_NAMES:
        names = [name for name in names if name not in plain.fixes]
    # On a stock Ray, the line would otherwise bring the built-in fixes too.
    no_builtin = flags.no_builtin and not ray.applied
    words = Flags(flags.patches, no_builtin=no_builtin, with_=tuple(names)).to_words()
    rows = [*found.values(), *ray.resolve(plain.fixes).values()]
    is_unknown = any(each is None or each.is_declared_upstream for each in rows)
    return command("apply", *words, *(["--adapt"] if is_unknown else []))
