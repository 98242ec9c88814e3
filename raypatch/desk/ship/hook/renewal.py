"""What a hook is to restore when `hook install` is given no selection."""

from __future__ import annotations

from contextlib import suppress

from raypatch.errors import ModifiedError, UsageError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.catalog import Catalog, by_name, extended
from raypatch.node.catalog.model import USER, Fix, Resolved
from raypatch.node.catalog.request import Selection
from raypatch.node.catalog.selection import NO_FIXES, chosen_names
from raypatch.node.target.kept_selection import hook_selection, selection_in_force
from raypatch.node.target.survey import Survey


def to_restore(selection: Selection, survey: Survey) -> Selection:
    """A node's state has only what this Ray needs. A hook needs more, to outlast an upgrade."""
    selection = selection_in_force(selection, survey)
    if not selection.kept:
        return selection
    if not survey.state.fixes:  # it is the old hook's copy, which may not know this Ray
        renewed = (
            fix if fix.resolve(survey.release, survey.stock_hash) else _with_shipped_rows(fix)
            for fix in selection.fixes.values()
        )
        return selection._replace(fixes=by_name(renewed))
    hooked = NO_FIXES
    with suppress(ModifiedError):  # a damaged hook is about to be replaced
        hooked = hook_selection(survey.tree) or hooked
    applied = [_with_other_rows(each, hooked, survey) for each in survey.state.fixes]
    fixes = by_name([*_selected_but_not_needed(selection, hooked, survey), *applied])
    groups = hooked.groups if hooked.fixes.keys() == fixes.keys() else builtin().groups
    return selection._replace(fixes=fixes, groups=groups)


def _with_shipped_rows(fix: Fix) -> Fix:
    shipped = builtin().fixes.get(fix.name)
    return extended(shipped, fix) if shipped and fix.origin != USER else fix


def _with_other_rows(applied: Resolved, hooked: Selection, survey: Survey) -> Fix:
    fix, row = applied
    if fix.origin != USER and fix.name in builtin().fixes:
        return _with_shipped_rows(fix)
    earlier = hooked.fixes.get(fix.name, fix)
    same = earlier.row_for(survey.release, survey.stock_hash)
    return earlier if same and same.results == row.results else fix


def _selected_but_not_needed(selection: Selection, hooked: Selection, survey: Survey) -> list[Fix]:
    request, shipped = selection.request, builtin().fixes
    selected = dict(hooked.fixes) if hooked.request == request else {}
    if request and not request.no_builtin:
        with suppress(UsageError):  # it names a fix whose folder is gone
            known = {**selected, **selection.fixes, **shipped}
            for name in chosen_names(request, Catalog(known)).intersection(shipped):
                if name not in selected or selected[name].origin != USER:
                    selected[name] = shipped[name]
    found = (fix.resolve(survey.release, survey.stock_hash) for fix in selected.values())
    return [each.fix for each in found if each and not each.pairs]
