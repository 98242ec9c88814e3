"""Move a fix by a three-way merge where its hunks no longer fit, and try what comes of that."""

from __future__ import annotations

from contextlib import suppress

from raypatch.desk.checks.run import DEFECT, OK
from raypatch.desk.checks.undefined_names import undefined_name_warnings
from raypatch.desk.diffs.move import Conflict, merge_file
from raypatch.desk.folder.store import known_fixes
from raypatch.desk.port.attempt import Attempt
from raypatch.desk.port.decision import needed_by_checks
from raypatch.desk.stock.environments import Environments
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import PatchError, RaypatchError
from raypatch.node.catalog.model import USER, Fix, Resolved, Row
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.change.run import trial_seconds
from raypatch.node.sandbox.trial import PASSED, Trial, as_stock_with
from raypatch.node.target.survey import Survey


def merged(attempt: Attempt, survey: Survey, rays: StockRays) -> Attempt | None:
    """The attempt with each file that conflicts merged. None if its own Ray cannot be had."""
    source = attempt.source
    paths = {conflict.path for conflict in attempt.conflicts}
    base = rays.with_files_of(source) if paths else None
    if base is None:
        return None
    contents, present = dict(attempt.contents), dict(attempt.present)
    conflicts: list[Conflict] = []
    results = contents_with([Resolved(Fix("", ""), source)], base.stock)
    for path in sorted(paths):
        moved = merge_file(path, base.stock(path), survey.stock(path), results[path])
        contents[path], conflicts = moved.content, conflicts + moved.conflicts
        present.update({path: moved.present} if moved.present else {})
    edits = {path: each for path, each in attempt.edits.items() if path not in paths}
    return Attempt(source, contents, conflicts, present, edits)


def merge_problem(
    fix: Fix, row: Row, environments: Environments, folder: str, warnings: list[str]
) -> str:
    """Why a merged fix must not be saved: a merge can be clean and still be wrong."""
    survey, new = environments.survey, Resolved(fix._replace(origin=USER), row)
    needed = needed_by_checks([fix], known_fixes(folder), survey)
    for problem in undefined_name_warnings(contents_with([new], survey.stock), survey.stock):
        return problem
    if fix.check and not row.checked:
        sides = (as_stock_with(fixes, survey) for fixes in (needed, [*needed, new]))
        stock, patched = (environments.check(fix, contents) for contents in sides)
        if (stock.result, patched.result) != (DEFECT, OK):
            return f"Its check says {stock} on stock, and {patched} with the merged fix."
    verdict = None
    with suppress(RaypatchError):  # there is no such Ray that runs here, which the warning says
        install, survey = environments.runnable(fix.needs)
        others = {each.name: each for each in (*survey.state.fixes, *needed) if each.is_shipped}
        fixes = [*(each for name, each in others.items() if name != fix.name), new]
        as_stock_with(fixes, survey)  # an overlap is no verdict on the merge
        try:
            verdict = Trial(install, survey, trial_seconds()).run(fixes)
        except PatchError as error:
            return error.message
    if verdict != PASSED:
        warnings.append(
            f"{fix.name} was merged, and Ray {survey.release} cannot be imported here to try it. "
            "`apply` runs that trial before it writes."
        )
    return ""
