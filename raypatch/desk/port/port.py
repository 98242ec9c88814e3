"""`port`: give fixes a row for another Ray, by exact context or a three-way merge."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from raypatch.desk.checks.run import has_shown_defect, is_checked
from raypatch.desk.folder.new_row import render_with_each_engine
from raypatch.desk.folder.store import Changes, Fixes, own_fixes, update, with_new_row
from raypatch.desk.port.attempt import merged
from raypatch.desk.port.decision import Decision, decide_all, needed_by_checks, without_overlaps
from raypatch.desk.port.proof import untried_warning
from raypatch.desk.stock.environments import Environments
from raypatch.desk.stock.rays import StockRays
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import BUILTIN, PORTED, USER, Resolved
from raypatch.node.catalog.selection import available, select
from raypatch.node.target.survey import Survey


class Ported(NamedTuple):
    release: str
    decisions: list[Decision]
    notes: list[str]

    @property
    def failed(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.row is None]


def port(
    flags: Flags,
    folder: str,
    source: str,
    rays: StockRays,
    progress: Callable[[str, int, int], None],
) -> Ported:
    """Save each fix that ports completely. Report the others, and save nothing of them."""
    catalog, own = available(flags, may_be_empty=folder), own_fixes(folder)
    fixes, survey = select(flags, may_be_empty=folder).fixes, rays.survey(source)
    found = {name: fix.resolve(survey.release, survey.stock_hash) for name, fix in fixes.items()}
    standing = [each for each in found.values() if each and _needs_no_decision(each, own, survey)]
    decisions = {e.name: Decision(e.fix, e.row, source=e.row) for e in load(standing, survey.stock)}
    kept = set(decisions)
    undecided = [fix for name, fix in fixes.items() if name not in decisions]
    needed = needed_by_checks(undecided, builtin().overlaid(catalog.fixes), survey)
    with Environments(survey, rays, source) as environments:
        decided, told = {each.name: each for each in needed}, partial(progress, survey.release)
        merge = partial(merged, survey=survey, rays=rays)
        for decision in decide_all(undecided, decided, environments, merge, told):
            decisions[decision.fix.name] = _allowed(decision, found[decision.fix.name], survey)
    in_order = sorted(decisions.values(), key=lambda d: (d.fix.origin != BUILTIN, d.fix.name))
    results = without_overlaps(in_order, (), survey)
    notes = [untried_warning(d.fix.name, survey.release) for d in results if d.row and d.is_untried]
    decided_now = [decision for decision in results if decision.fix.name not in kept]
    new = [(d.fix, d.row) for d in decided_now if d.row and not d.row.is_declared]
    for _, row in new:
        if row.pairs:
            render_with_each_engine(row, survey)

    def change(now: Fixes) -> Changes:
        changes = {}
        for fix, row in new:
            mine = now.get(fix.name)
            described = mine if mine and mine.origin != PORTED else fix._replace(origin=PORTED)
            changes[fix.name] = with_new_row(described, mine, row, survey, rays)
        return changes

    is_empty = not own and any(decision.row for decision in results)
    notes += update(folder, change) if new or is_empty else []
    return Ported(survey.release, results, notes)


def prove_checks(flags: Flags, folder: str, rays: StockRays) -> None:
    """Run each check that has yet to show its defect, on a Ray that its fix was made for."""
    for fix in select(flags, may_be_empty=folder).fixes.values():
        if fix.check and fix.origin == USER and not has_shown_defect(fix):
            sources = (rays.source_with_files_of(row) for row in fix.rows if row.pairs)
            source = next((each for each in sources if each is not None), None)
            if source is not None:
                alone = flags._replace(defaults=False, only=(fix.name,), skip=(), with_=())
                port(alone, folder, source, rays, lambda *_: None)


def _needs_no_decision(resolved: Resolved, own: Fixes, survey: Survey) -> bool:
    """Whether there is nothing to decide, and nothing to add to the folder."""
    fix, row = resolved
    if row.is_declared:
        return not resolved.is_declared_upstream
    mine = own.get(fix.name)
    if mine is None or mine.origin == PORTED:
        return row.is_complete or not row.ported
    is_proven = not fix.check or is_checked(fix, row)
    return row.is_complete and survey.release in row.releases and is_proven


def _allowed(decision: Decision, before: Resolved | None, survey: Survey) -> Decision:
    fix, row = decision.fix, decision.row
    if before and before.is_declared_upstream and decision.leaves_declaration:
        return Decision(fix, before.row, decision.on_stock)
    # Only `commit` and `drop` replace the pairs that someone has made for this very Ray.
    made = fix.row_for(survey.release, survey.stock_hash)
    if row and made and made.pairs and survey.release in made.releases:
        is_same = bool(row.pairs) if made.is_outdated else row.results == made.results
        if not is_same:
            return decision.failed(
                f"its check does not confirm the changes saved for this Ray: on stock it says "
                f"{decision.on_stock}. Correct the check or the fix, or drop this release from it"
            )
    # A built-in fix may be ported to a Ray that cannot run here, and is then called unproven.
    if row and fix.check and not row.checked and fix.origin != BUILTIN:
        return decision.failed(f"on stock, its check says {decision.on_stock}")
    return decision
