"""The one `apply` command that adds some fixes, and keeps those that are applied."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress

from raypatch.errors import ModifiedError
from raypatch.node.catalog.catalog import RECOMMENDED, Catalog, by_name
from raypatch.node.catalog.model import USER, Fix
from raypatch.node.catalog.request import Request, Selection
from raypatch.node.catalog.selection import available, named_by
from raypatch.node.hints import command
from raypatch.node.target.kept_selection import hook_selection
from raypatch.node.target.listing import View
from raypatch.node.target.survey import PATCHED, Survey

_MOST_NAMES = 4


def fixes_in_place(survey: Survey) -> set[str]:
    """The applied fixes whose files all hold what raypatch wrote."""
    lost = {seen.path for seen in survey.files(()) if seen.state != PATCHED}
    return {fix.name for fix in survey.state.fixes if lost.isdisjoint(fix.row.results)}


def would_change(fix: Fix, survey: Survey, is_applied: bool) -> bool:
    """An applied fix may have a newer version, and one with no row may still be adapted."""
    resolved = fix.resolve(survey.release, survey.stock_hash)
    if resolved is None or resolved.is_declared_upstream:
        return not is_applied
    results = [old.row.results for old in survey.state.fixes if old.name == fix.name]
    return bool(resolved.pairs) and not (is_applied and resolved.row.results in results)


def cure_command(ray: View, curing: Iterable[Fix], examined: Collection[str] = ()) -> str:
    """It may name `recommended` for many fixes, if all that this adds were `examined`."""
    request, catalog = ray.request, available(ray.request)
    earlier = _to_keep(ray, catalog)
    applied = earlier.fixes
    wanted = {*applied, *(fix.name for fix in curing)}
    known = {**applied, **catalog.fixes}
    found = ray.resolve(known)
    # A fix that this Ray does not need can be named at no cost, which keeps the line short.
    harmless = {name for name, resolved in found.items() if resolved and not resolved.pairs}
    defaults = {fix.name for fix in catalog.defaults}
    has_defaults = defaults <= wanted | harmless
    names = wanted - defaults if has_defaults else set(wanted)
    asked = (earlier.request or Request()).names
    for group, members in sorted(catalog.groups.items(), key=lambda item: -len(item[1])):
        lacking = set(members) - wanted - harmless
        # Where many are needed, the group is shorter, and also cures what their defects hide.
        is_many = group == RECOMMENDED and len(names.intersection(members)) > _MOST_NAMES
        is_whole = is_many and all(found.get(name) and name in examined for name in lacking)
        is_as_asked = group in asked and not lacking and names.intersection(members)
        if group not in known and (is_whole or is_as_asked):
            names = {group, *names.difference(members)}
    cure = Request(request.patches, False, request.no_builtin)
    if names:
        listed = tuple(sorted(names))
        cure = cure._replace(with_=listed) if has_defaults else cure._replace(only=listed)
    elif earlier.pinned or (ray.survey and ray.survey.tree.hook_bundle):
        cure = cure._replace(defaults=not request.no_builtin)
    # The folder of a fix that replaced a built-in one is not known, and the line would undo it.
    if replaced := [n for n in applied if applied[n].origin == USER and known[n].origin != USER]:
        cure = cure._replace(patches=(*cure.patches, f"FOLDER_OF_{replaced[0]}"))
    rows = [found[name] for name in wanted]
    adapt = ["--adapt"] if any(each is None or each.is_declared_upstream for each in rows) else []
    # The settings would go on skipping a fix, also one that the line selects through its group.
    skipped = named_by(request.skip, catalog.overlaid(known))
    no_config = ["--no-config"] if skipped & wanted else []
    return command("apply", *cure.to_flags(), *no_config, *adapt)


def _to_keep(ray: View, catalog: Catalog) -> Selection:
    """What is applied, or what the hook is about to restore. With no Ray, the default fixes."""
    if ray.survey is None:
        return Selection(by_name(catalog.defaults))
    state = ray.survey.state
    with suppress(ModifiedError):  # `hook status` reports a damaged hook
        if not state.fixes and (hooked := hook_selection(ray.survey.tree)):
            return hooked
    return Selection(ray.applied, state.request, pinned=state.pinned)
