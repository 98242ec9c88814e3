"""Decide each fix's outcome on a Ray that it has no row for. `port` and `--adapt` share this.

The check runs on stock first, and may show that the fix is not needed. Otherwise the pairs of
another row must fit exactly, and then a check that showed the defect must show it no more.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Callable, NamedTuple, Optional  # for the aliases, on Python 3.8

from raypatch.desk.checks import run
from raypatch.desk.checks.run import ABSENT, DEFECT, NO_CHECK, OK, SKIPPED, Verdict
from raypatch.desk.diffs.move import Conflict
from raypatch.desk.folder.new_row import new_row
from raypatch.desk.folder.overlaps import find_overlaps
from raypatch.desk.port.attempt import Attempt, attempt, missing_paths, sources
from raypatch.desk.port.proof import COMPILING, prove
from raypatch.desk.stock.environments import Environments
from raypatch.errors import PatchError
from raypatch.node.catalog.catalog import SECURITY, Catalog
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import UNAFFECTED, UPSTREAM, Fix, Resolved, Row
from raypatch.node.catalog.releases import release_number
from raypatch.node.files.names import name_of
from raypatch.node.sandbox.trial import as_stock_with
from raypatch.node.target.survey import Survey

Merger = Callable[[Attempt], Optional[Attempt]]
"""Returns the attempt with its conflicts merged, or None if the merge base is unavailable."""
_NEVER_SHOWN = Verdict(SKIPPED, "It passes, but has never shown the defect, so that is no proof.")
_UNDECIDED_ABSENCE = (
    "its check does not find the code that had the defect in the release before. If that code has "
    'moved, correct the check. If Ray has removed it, say so under "absent" in its fix.json'
)


class Decision(NamedTuple):
    fix: Fix
    row: Row | None
    """None if the fix cannot support this Ray. Then `problem` or `conflicts` says why."""
    on_stock: Verdict = NO_CHECK
    source: Row | None = None
    """The row whose pairs were tried."""
    problem: str = ""
    conflicts: tuple[Conflict, ...] = ()
    present: int = 0
    """How many of its hunks this Ray has already."""
    merged: bool = False
    is_untried: bool = False
    """It was merged, and this Ray cannot be imported here for a trial."""

    @property
    def reason(self) -> str:
        return self.problem or "; ".join(conflict.summary for conflict in self.conflicts)

    @property
    def leaves_declaration(self) -> bool:
        """Nothing contradicts a declaration that this Ray has fixed the defect in another way."""
        return bool(self.conflicts) and self.on_stock.result == SKIPPED

    def failed(self, problem: str) -> Decision:
        return self._replace(row=None, problem=problem.rstrip("."))


def decide_all(
    fixes: Sequence[Fix],
    decided: Mapping[str, Resolved],
    environments: Environments,
    merge: Merger = lambda attempt: None,
    progress: run.Progress = lambda done, total: None,
) -> list[Decision]:
    """`decided` are other fixes, loaded, which a check may need applied."""
    decisions: dict[str, Decision] = {}
    decided, waiting = dict(decided), list(fixes)
    while waiting:
        names = {fix.name for fix in waiting}
        ready = [fix for fix in waiting if names.isdisjoint(fix.check_needs.fixes)] or waiting
        for decision in run.in_parallel(
            lambda fix: _decide(fix, decided, environments, merge),
            ready,
            lambda done, _: progress(len(decisions) + done, len(fixes)),
        ):
            decisions[decision.fix.name] = decision
            if decision.row:
                decided[decision.fix.name] = Resolved(decision.fix, decision.row)
        waiting = [fix for fix in waiting if fix.name not in decisions]
    return [decisions[fix.name] for fix in fixes]


def without_overlaps(
    decisions: Sequence[Decision], others: Iterable[Resolved], survey: Survey
) -> list[Decision]:
    fitting = [Resolved(each.fix, each.row) for each in decisions if each.row]
    found = find_overlaps([*others, *fitting], survey)
    return [d.failed(found[d.fix.name].message) if d.fix.name in found else d for d in decisions]


def _decide(
    fix: Fix, decided: Mapping[str, Resolved], environments: Environments, merge: Merger
) -> Decision:
    survey = environments.survey
    needed = [
        decided[name] for name in fix.check_needs.fixes if name in decided and name != fix.name
    ]
    on_stock = environments.check(fix, as_stock_with(needed, survey)) if fix.check else NO_CHECK
    if on_stock.result == ABSENT and fix.absence_needs_a_decision(survey.release):
        return Decision(fix, None, on_stock, problem=_UNDECIDED_ABSENCE)
    if on_stock.result in (OK, ABSENT):
        if run.has_shown_defect(fix):
            return Decision(fix, _not_needed(fix, survey), on_stock)
        on_stock = _NEVER_SHOWN
    has_defect = on_stock.result == DEFECT
    if not has_defect and SECURITY in fix.groups and fix.check:
        return Decision(fix, None, on_stock, problem=f"on stock, its check says {on_stock}")
    failures, disproved = [], []
    for decision in _fitted(fix, survey, on_stock, merge):
        row, is_merged = decision.row, decision.merged
        if row and row.pairs:
            # A merge can be clean and still be wrong, so it gets every test.
            new, with_check = Resolved(fix, row), has_defect or is_merged
            proof = prove(new, needed, environments, with_check, is_merged, on_stock)
            if not proof.problems:
                return decision._replace(row=proof.row, is_untried=proof.is_untried)
            disproved.append(decision.failed(proof.problems[0]))
        elif row and has_defect:
            failures.append(
                decision.failed(f"this Ray has its changes, but its check says {on_stock}")
            )
        elif row:
            return decision
        else:
            failures.append(decision)
    # Why a version that fits was refused says more than another one's conflicts. A merge has fewer.
    failures = disproved + sorted(failures, key=lambda decision: not decision.merged)
    return failures[0] if failures else Decision(fix, None, on_stock, problem="it has no diffs yet")


def _fitted(fix: Fix, survey: Survey, on_stock: Verdict, merge: Merger) -> Iterator[Decision]:
    """Each distinct version, moved to this Ray, and then the first with a conflict, merged.

    A version that may lack part of the fix is used only if the fix has a check.
    """
    ranked = [(missing_paths(row, fix, survey), row) for row in sources(fix, survey)]
    tried, conflicting = [], []
    for missing, source in sorted(ranked, key=lambda each: bool(each[0])):
        decision = Decision(fix, None, on_stock, source)
        version = [(p.path, p.files or p.diff) for p in source.pairs]
        if missing and on_stock.result != DEFECT:
            yield decision.failed(
                f"its version for {source.releases[0]} lacks what this Ray may need in "
                f"{', '.join(map(name_of, missing))}. Import it again, or add that"
            )
        elif version not in tried:
            tried.append(version)
            with COMPILING:
                moved = attempt(source, survey, fix.origin)
                decision = _with_row(decision, moved, survey)
            if moved.conflicts:
                conflicting.append(moved)
            yield decision
    with COMPILING:
        merged = merge(conflicting[0]) if conflicting else None
        last = merged and _with_row(Decision(fix, None, on_stock, merged=True), merged, survey)
    if last:
        yield last


def _with_row(decision: Decision, moved: Attempt, survey: Survey) -> Decision:
    source, contents, conflicts, present, edits = moved
    decision = decision._replace(source=source)
    if conflicts:
        return decision._replace(conflicts=tuple(conflicts))
    try:
        row = new_row(decision.fix.name, contents, survey, [*present, *source.relies_on], edits)
    except PatchError as error:
        return decision.failed(error.message)
    row = row._replace(stock=_hashes(decision.fix, survey))
    if not row.pairs:
        return decision._replace(row=row._replace(outcome=UPSTREAM))
    return decision._replace(row=row, present=sum(present.values()))


def _not_needed(fix: Fix, survey: Survey) -> Row:
    needed_by = [release_number(r) for row in fix.rows if row.pairs for r in row.releases]
    had_it = any(number < release_number(survey.release) for number in needed_by)
    outcome = UPSTREAM if had_it else UNAFFECTED
    return Row((survey.release,), outcome, _hashes(fix, survey), checked=run.check_hash(fix))


def _hashes(fix: Fix, survey: Survey) -> dict[str, str | None]:
    return {path: survey.stock_hash(path) for path in fix.paths}


def needed_by_checks(fixes: Iterable[Fix], catalog: Catalog, survey: Survey) -> list[Resolved]:
    """The other fixes that these fixes' checks need applied, if they support this Ray."""
    names = sorted(
        {name for fix in fixes for name in fix.check_needs.fixes}.intersection(catalog.fixes)
    )
    found = (catalog.fixes[name].resolve(survey.release, survey.stock_hash) for name in names)
    return load(filter(None, found), survey.stock)
