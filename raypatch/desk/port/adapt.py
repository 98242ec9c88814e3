"""`apply --adapt`: do `port`'s work in memory, for the fixes that have no row for this Ray."""

from __future__ import annotations

from raypatch.desk.checks.run import ERROR, run_check
from raypatch.desk.port.attempt import check_combines
from raypatch.desk.port.decision import Decision, decide_all
from raypatch.errors import PatchError, UnsupportedError
from raypatch.node.catalog.catalog import SECURITY
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import Resolved
from raypatch.node.catalog.request import Selection
from raypatch.node.files.lock import locked
from raypatch.node.target.kept_selection import in_force
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import Survey


def adapted(selection: Selection, install: Install) -> Selection:
    """The selection, with a row for this Ray in each fix. Raises if a fix cannot be adapted."""
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        selection = in_force(selection, survey)
        survey.files(())  # read now, while no other run can change them
    release, stock = survey.release, survey.stock_hash
    found = {name: fix.resolve(release, stock) for name, fix in selection.fixes.items()}
    # A declaration that Ray has the fix is unverified, so the hunks are tried first.
    lacking = [selection.fixes[n] for n, each in found.items() if not each or each.is_said_upstream]
    if not lacking:
        return selection
    settled = {each.name: each for each in load(filter(None, found.values()), survey.stock)}
    fixes, problems = dict(selection.fixes), {}
    for decision in decide_all(lacking, settled, survey, lambda f, c: run_check(install, f, c)):
        fix = decision.fix
        decision = _allowed(decision, [s for s in settled.values() if s.name != fix.name], survey)
        if decision.row:
            row = decision.row._replace(adapted=True)
            settled[fix.name], fixes[fix.name] = Resolved(fix, row), fix._replace(rows=[row])
        elif not (found[fix.name] and decision.leaves_declaration):
            problems[fix.name] = decision.reason
    if problems:
        listed = "".join(f"\n  {name}: {problem}." for name, problem in problems.items())
        raise UnsupportedError(
            f"Some fixes cannot be adapted to this Ray {release}, so nothing was changed.{listed}",
            f"Add --skip {','.join(problems)}, or resolve the problems by hand after running: "
            "raypatch port --patches DIR",
        )
    # Pinned, so that a later run with no selection keeps these fixes: the catalogue has no rows for
    # them.
    return selection._replace(fixes=fixes, given=True, pinned=True, source="")


def _allowed(decision: Decision, others: list[Resolved], survey: Survey) -> Decision:
    fix, row = decision.fix, decision.row
    if decision.on_stock.result == ERROR:
        return decision.failed(f"on stock, its check says {decision.on_stock}")
    if row and not row.checked and SECURITY in fix.groups:
        return decision.failed("a security fix is adapted only if its check proves it")
    try:
        if row:
            check_combines(Resolved(fix, row), others, survey)
    except PatchError as error:
        return decision.failed(error.message.rstrip("."))
    return decision
