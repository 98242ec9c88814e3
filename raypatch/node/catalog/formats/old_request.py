"""Read the selection that raypatch 0.1, 0.2 or 0.3 stored in a state or a hook, as a request."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from raypatch.node.catalog.catalog import BASE, RECOMMENDED, Catalog
from raypatch.node.catalog.model import BUILTIN, PORTED, UPSTREAM, USER, Fix, Resolved, Row
from raypatch.node.catalog.names import OWN, Names
from raypatch.node.catalog.request import DEFAULT_REQUEST, Request, Step
from raypatch.node.catalog.validation import check_name
from raypatch.node.files.documents import member, strings


class OldSelection(NamedTuple):
    is_default: bool = True
    has_flags: bool = False
    """0.1 recorded none."""
    no_builtin: bool = False
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    with_: tuple[str, ...] = ()
    adapted: Mapping[str, str] = {}


def old_selection(document: Any) -> OldSelection:
    """Raises ValueError."""
    adapted = member(document, "adapted", dict, {})
    found = OldSelection(not member(document, "pinned", bool), adapted=adapted)
    if (flags := document.get("request")) is None:
        return found
    only, skip, with_ = (strings(flags, key, check_name) for key in ("only", "skip", "with"))
    no_builtin = member(flags, "no_builtin", bool, False)
    return OldSelection(found.is_default, True, no_builtin, only, skip, with_, adapted)


def migrated(
    old: OldSelection,
    fixes: Mapping[str, Fix],
    catalog: Catalog,
    release: str,
    resolve: Callable[[Fix], Resolved | None],
) -> Request:
    """`fixes` are those that were stored with it. `resolve` looks a fix up for this Ray."""
    own = own_parts(fixes.values(), catalog)
    for name in old.adapted.keys() - fixes.keys():  # `--adapt` found that Ray did not need these
        row = Row((release,), UPSTREAM, {}, adapted=True)
        own[name] = Fix(name, name, origin=PORTED, rows=[row])
    names = Names(catalog.overlaid(own))
    if old.is_default:
        steps = list(DEFAULT_REQUEST.steps)
    elif old.has_flags:
        steps = _from_flags(old, names)
    else:
        steps = _from_fixes(fixes, catalog, resolve)
    # Whatever the steps leave out stays by name, unless it is only a group that has changed.
    by_name = [n for n in fixes if n in own or not (old.has_flags or old.is_default)]
    chosen = names.chosen_by(steps)
    steps += [Step(name) for name in by_name if name not in chosen or fixes[name].origin == USER]
    return Request((), own, old.adapted).followed_by(steps)


def own_parts(fixes: Iterable[Fix], catalog: Catalog) -> dict[str, Fix]:
    """Of some stored fixes, all that the catalogue cannot supply."""
    own = {}
    for fix in fixes:
        if fix.origin != BUILTIN or fix.name not in catalog.fixes:
            own[fix.name] = fix
        elif rows := [row for row in fix.rows if row.ported or row.adapted]:
            own[fix.name] = fix._replace(origin=PORTED, rows=rows)
    return own


def _from_flags(old: OldSelection, names: Names) -> list[Step]:
    first = old.only or (() if old.no_builtin else (RECOMMENDED,))
    steps = [*map(Step, (*first, *old.with_)), *(Step(name, adds=False) for name in old.skip)]
    if old.no_builtin:
        return [step._replace(name=OWN + step.name) for step in steps if names.is_group(step.name)]
    return steps


def _from_fixes(
    fixes: Mapping[str, Fix], catalog: Catalog, resolve: Callable[[Fix], Resolved | None]
) -> list[Step]:
    """The fixes of `base` were the default, so those that Ray needs and lacks were skipped."""
    lacking = {fix.name: resolve(fix) for fix in catalog.group(BASE) if fix.name not in fixes}
    if not all(lacking.values()):  # this Ray cannot have had the built-in fixes
        return []
    skipped = [name for name, resolved in lacking.items() if resolved and resolved.pairs]
    return [*DEFAULT_REQUEST.steps, *(Step(name, adds=False) for name in skipped)]
