"""`port`: give fixes a row for another Ray, by exact context or a three-way merge."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from raypatch.desk.checks.run import is_checked
from raypatch.desk.folder.new_row import prove
from raypatch.desk.folder.store import Changes, Fixes, own_fixes, update, with_new_row
from raypatch.desk.port.attempt import check_combines
from raypatch.desk.port.decision import Decision, decide_all, needed_by_checks
from raypatch.desk.port.three_way import merge_problem, merged
from raypatch.desk.stock.environments import Environments
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import PatchError
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import BUILTIN, PORTED, UNAFFECTED, Resolved
from raypatch.node.catalog.pairs import hunks_of
from raypatch.node.catalog.releases import nearest
from raypatch.node.catalog.request import Request
from raypatch.node.catalog.selection import available, builtin, choose
from raypatch.node.diffs.model import edits_of
from raypatch.node.target.survey import Survey

UNCHANGED, MOVED, ALREADY_UPSTREAM, CONFLICT = "unchanged", "moved", "already upstream", "conflict"
MERGED = "merged"


class Ported(NamedTuple):
    release: str
    decisions: list[Decision]
    notes: list[str]

    @property
    def failed(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.row is None]


def port(request: Request, folder: str, source: str, rays: StockRays) -> Ported:
    """Save each fix that ports completely. Report the others, and save nothing of them."""
    catalog, own = available(request, may_be_empty=folder), own_fixes(folder)
    fixes, survey = choose(request, catalog).fixes, rays.survey(source)
    found = {name: fix.resolve(survey.release, survey.stock_hash) for name, fix in fixes.items()}
    standing = [each for each in found.values() if each and _stands(each, own, survey)]
    decisions = {e.name: Decision(e.fix, e.row, source=e.row) for e in load(standing, survey.stock)}
    kept = set(decisions)
    notes: list[str] = []
    undecided = [fix for name, fix in fixes.items() if name not in decisions]
    needed = needed_by_checks(undecided, builtin().overlaid(catalog.fixes), survey)
    with Environments(rays, source) as environments:
        settled = {each.name: each for each in needed}
        merge = partial(merged, survey=survey, rays=rays)
        for decision in decide_all(undecided, settled, survey, environments.check, merge):
            fix = decision.fix
            decision = _allowed(decision, found[fix.name], survey)
            if decision.merged and decision.row and decision.row.pairs:
                problem = merge_problem(fix, decision.row, environments, folder, notes)
                decision = decision.failed(problem.rstrip(".")) if problem else decision
            decisions[fix.name] = decision
    results = _without_overlaps(decisions.values(), survey)
    new = [
        (d.fix, d.row)
        for d in results
        if d.row and d.fix.name not in kept and not d.row.is_declared
    ]
    for _, row in new:
        prove(row, survey)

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


def outcome_of(decision: Decision) -> str:
    row, source = decision.row, decision.source
    if row is None:
        return CONFLICT
    if not row.pairs:
        return UNAFFECTED if row.outcome == UNAFFECTED else ALREADY_UPSTREAM
    if decision.merged:
        return MERGED
    if source is None or row.results == source.results:
        return UNCHANGED
    before, after = ([edits_of(hunks_of(pair)) for pair in each.pairs] for each in (source, row))
    return UNCHANGED if before == after else MOVED


def source_release(decision: Decision, release: str) -> str:
    """The nearest release of the row whose pairs were used."""
    return nearest(decision.source.releases, release) if decision.source else release


def _stands(resolved: Resolved, own: Fixes, survey: Survey) -> bool:
    """Whether there is nothing to decide, and nothing to add to the folder."""
    fix, row = resolved
    if row.is_declared:
        return not resolved.is_said_upstream
    mine = own.get(fix.name)
    if mine is None or mine.origin == PORTED:
        return row.is_complete or not row.ported
    return (
        row.is_complete
        and survey.release in row.releases
        and (not fix.check or is_checked(fix, row))
    )


def _allowed(decision: Decision, before: Resolved | None, survey: Survey) -> Decision:
    fix, row = decision.fix, decision.row
    if before and before.is_said_upstream and decision.leaves_declaration:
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


def _without_overlaps(decisions: Iterable[Decision], survey: Survey) -> list[Decision]:
    """Built-in fixes go first, so that an overlap is blamed on the fix that the user can change."""
    results = []
    fitting: list[Resolved] = []
    for decision in sorted(decisions, key=lambda d: (d.fix.origin != BUILTIN, d.fix.name)):
        try:
            if decision.row:
                check_combines(Resolved(decision.fix, decision.row), fitting, survey)
                fitting.append(Resolved(decision.fix, decision.row))
            results.append(decision)
        except PatchError as error:
            results.append(decision.failed(error.message.rstrip(".")))
    return results
