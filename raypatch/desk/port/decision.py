"""Decide each fix's outcome on a Ray that it has no row for. `port` and `--adapt` share this.

The check runs on stock first, and may show that the fix is not needed. Otherwise the pairs of
another row must fit exactly, and then a check that showed the defect must show it no more.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Callable, NamedTuple, Optional  # for the aliases, on Python 3.8

from raypatch.desk.checks.run import DEFECT, NO_CHECK, OK, SKIPPED, Verdict, check_hash
from raypatch.desk.diffs.move import Conflict
from raypatch.desk.folder.new_row import new_row
from raypatch.desk.port.attempt import Attempt, attempt, missing_paths, sources
from raypatch.errors import PatchError
from raypatch.node.catalog.catalog import SECURITY, Catalog
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import UNAFFECTED, UPSTREAM, Contents, Fix, Resolved, Row
from raypatch.node.catalog.releases import release_number
from raypatch.node.files.names import name_of
from raypatch.node.sandbox.script import side_by_side
from raypatch.node.sandbox.trial import as_stock_with
from raypatch.node.target.survey import Survey

Checker = Callable[[Fix, Contents], Verdict]
"""Runs a fix's check on this Ray, with these contents in place of its files."""

Merger = Callable[[Attempt], Optional[Attempt]]
"""Returns the attempt with its conflicts merged, or None if the merge base is unavailable."""
_COMPILING = threading.Lock()  # it changes the process's warning filters for a moment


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

    @property
    def reason(self) -> str:
        return self.problem or "; ".join(conflict.summary for conflict in self.conflicts)

    @property
    def leaves_declaration(self) -> bool:
        """Nothing contradicts a declaration that this Ray has fixed the defect in another way."""
        return bool(self.conflicts) and self.on_stock.result == SKIPPED

    def failed(self, problem: str) -> Decision:
        return self._replace(row=None, problem=problem)


def decide_all(
    fixes: Sequence[Fix],
    settled: Mapping[str, Resolved],
    survey: Survey,
    check: Checker,
    merge: Merger = lambda attempt: None,
) -> list[Decision]:
    """`settled` are other fixes, already decided and loaded, which a check may need applied."""
    settled, decisions, waiting = dict(settled), {}, list(fixes)
    while waiting:
        names = {fix.name for fix in waiting}
        ready = [fix for fix in waiting if names.isdisjoint(fix.needs.fixes)] or waiting
        for decision in side_by_side(
            lambda fix: _decide(fix, settled, survey, check, merge), ready
        ):
            decisions[decision.fix.name] = decision
            if decision.row:
                settled[decision.fix.name] = Resolved(decision.fix, decision.row)
        waiting = [fix for fix in waiting if fix.name not in decisions]
    return [decisions[fix.name] for fix in fixes]


def _decide(
    fix: Fix, settled: Mapping[str, Resolved], survey: Survey, check: Checker, merge: Merger
) -> Decision:
    needed = [settled[name] for name in fix.needs.fixes if name in settled and name != fix.name]
    on_stock = check(fix, as_stock_with(needed, survey)) if fix.check else NO_CHECK
    if on_stock.result == OK:
        return Decision(fix, _not_needed(fix, survey), on_stock)
    if on_stock.result != DEFECT and SECURITY in fix.groups and fix.check:
        return Decision(fix, None, on_stock, problem=f"on stock, its check says {on_stock}")
    failures = []
    for decision in _fitted(fix, survey, on_stock, merge):
        row = decision.row
        if row and row.pairs and on_stock.result == DEFECT:
            patched = check(fix, as_stock_with([*needed, Resolved(fix, row)], survey))
            if patched.result == OK:
                return decision._replace(row=row._replace(checked=check_hash(fix)))
            decision = decision.failed(f"its hunks fit, but then its check says {patched}")
        elif row and on_stock.result == DEFECT:
            decision = decision.failed(f"this Ray has its changes, but its check says {on_stock}")
        elif row:
            return decision
        failures.append(decision)
    failures.sort(key=lambda decision: not decision.merged)  # a merge has fewer conflicts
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
            with _COMPILING:
                moved = attempt(source, survey, fix.origin)
                decision = _with_row(decision, moved, survey)
            conflicting += [moved] * bool(moved.conflicts)
            yield decision
    with _COMPILING:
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
        return decision.failed(error.message.rstrip("."))
    if not row.pairs:
        return decision._replace(
            row=row._replace(outcome=UPSTREAM, stock=_hashes(decision.fix, survey))
        )
    row = row._replace(stock=_hashes(decision.fix, survey))
    return decision._replace(row=row, present=sum(present.values()))


def _not_needed(fix: Fix, survey: Survey) -> Row:
    needed_by = [release_number(r) for row in fix.rows if row.pairs for r in row.releases]
    had_it = any(number < release_number(survey.release) for number in needed_by)
    return Row(
        (survey.release,),
        UPSTREAM if had_it else UNAFFECTED,
        _hashes(fix, survey),
        checked=check_hash(fix),
    )


def _hashes(fix: Fix, survey: Survey) -> dict[str, str | None]:
    return {path: survey.stock_hash(path) for path in fix.paths}


def needed_by_checks(fixes: Iterable[Fix], catalog: Catalog, survey: Survey) -> list[Resolved]:
    """The other fixes that these fixes' checks need applied, if they support this Ray."""
    names = sorted({name for fix in fixes for name in fix.needs.fixes}.intersection(catalog.fixes))
    found = (catalog.fixes[name].resolve(survey.release, survey.stock_hash) for name in names)
    return load(filter(None, found), survey.stock)
