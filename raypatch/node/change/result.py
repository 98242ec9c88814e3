"""What a plan means for the user: the fixes and advisories that come and go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from raypatch.node.catalog.builtin import security_fixes
from raypatch.node.catalog.catalog import RECOMMENDED_GROUPS
from raypatch.node.catalog.model import UNAFFECTED, UPSTREAM, USER, Resolved
from raypatch.node.change.plan import Plan
from raypatch.node.target.results import Result, Status
from raypatch.node.target.status import is_ours
from raypatch.node.target.survey import Survey


def result_of(plan: Plan, status: Status, survey: Survey) -> Result:
    earlier = {each.name: each for each in survey.state.fixes if is_ours(survey)}
    added = [each for each in plan.fixes if each.name not in earlier]
    staying = [(each, earlier[each.name]) for each in plan.fixes if each.name in earlier]
    amended = [new for new, old in staying if new.row.results != old.row.results]
    dropped = [each for each in survey.state.fixes if each.name in plan.removed]
    adapted = [each for each in plan.fixes if each.row.adapted]
    deleted = [pair.path for each in plan.fixes for pair in each.pairs if pair.result is None]
    closed, was_closed = _advisories(plan.fixes), _advisories(earlier.values())
    groups = Counter(map(_first_group, added))
    order = [*RECOMMENDED_GROUPS, *sorted(groups)]
    return Result(
        changed=not plan.is_done,
        status=status,
        fixes=_names(plan.fixes),
        upstream=plan.left_out_as(UPSTREAM),
        removed=plan.removed,
        kept=plan.selection.kept,
        unaffected=plan.left_out_as(UNAFFECTED),
        declared=plan.declared,
        adapted=_names(adapted),
        unproven=_names(each for each in adapted if not each.row.checked),
        deleted=(*deleted, *(f"{path}/" for path in plan.removal.journal.folders)),
        left_open=_left_open(plan, survey) if plan.selection.fixes else (),
        recorded=plan.is_done and plan.is_new_request,
        added=_names(added),
        reasons={each.name: each.fix.reason for each in (*added, *amended, *dropped)},
        caveats={each.name: each.fix.cautions for each in added},
        reopened=tuple(sorted(was_closed - closed)),
        purged=tuple(f"{path}/" for path in plan.removal.purged),
        amended=_names(amended),
        groups={group: groups[group] for group in order if group in groups},
        closed=tuple(sorted(closed - was_closed)),
        switches={each.name: each.fix.switch for each in added if each.fix.switch},
        new_fingerprint=status.fingerprint,
    )


def _names(fixes: Iterable[Resolved]) -> tuple[str, ...]:
    return tuple(each.name for each in fixes)


def _advisories(fixes: Iterable[Resolved]) -> set[str]:
    return {name for each in fixes for name in each.fix.advisories}


def _first_group(resolved: Resolved) -> str:
    return "yours" if resolved.origin == USER else next(iter(resolved.fix.groups), "by name")


def _left_open(plan: Plan, survey: Survey) -> tuple[str, ...]:
    closing = [fix for fix in security_fixes() if fix.advisories]
    others = [fix for fix in closing if fix.name not in plan.selection.fixes]
    found = filter(None, (fix.resolve(survey.release, survey.stock_hash) for fix in others))
    return tuple(name for each in found if each.pairs for name in each.fix.advisories)
