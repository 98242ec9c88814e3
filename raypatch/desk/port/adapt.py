"""`apply --adapt`: do `port`'s work in memory, for the fixes that have no row for this Ray."""

from raypatch.desk.checks.run import ERROR
from raypatch.desk.port.decision import Decision, decide_all, without_overlaps
from raypatch.desk.stock.environments import Environments
from raypatch.errors import UnsupportedError
from raypatch.node.catalog.catalog import SECURITY
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.request import Selection
from raypatch.node.files.lock import locked
from raypatch.node.hints import port_hint
from raypatch.node.target.kept_selection import selection_in_force
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import Survey


def adapted(selection: Selection, install: Install) -> Selection:
    """The selection, with a row for this Ray in each fix. Raises if a fix cannot be adapted."""
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        selection = selection_in_force(selection, survey)
        survey.files(())  # read now, while no other run can change them
    release, stock = survey.release, survey.stock_hash
    found = {name: fix.resolve(release, stock) for name, fix in selection.fixes.items()}
    # A declaration that Ray has the fix is unverified, so the hunks are tried first.
    names = [name for name, each in found.items() if not each or each.is_declared_upstream]
    lacking = [selection.fixes[name] for name in names]
    if not lacking:
        return selection
    decided = {each.name: each for each in load(filter(None, found.values()), survey.stock)}
    fixes, problems = dict(selection.fixes), {}
    with Environments(survey) as environments:
        decisions = list(map(_allowed, decide_all(lacking, decided, environments)))
    for decision in without_overlaps(decisions, decided.values(), survey):
        fix = decision.fix
        if decision.row:
            fixes[fix.name] = fix._replace(rows=[decision.row._replace(adapted=True)])
        elif not (found[fix.name] and decision.leaves_declaration):
            problems[fix.name] = decision.reason
    if problems:
        listed = "".join(f"\n  {name}: {problem}." for name, problem in problems.items())
        raise UnsupportedError(
            f"Some fixes cannot be adapted to this Ray {release}, so nothing was changed.{listed}",
            f"Add --skip {','.join(problems)}, or resolve the problems by hand after running: "
            + port_hint(),
        )
    # Pinned, so that a later run with no selection keeps them: the catalogue has no such rows.
    versions = {fix.name: fix.version for fix in lacking}
    return selection._replace(fixes=fixes, given=True, pinned=True, adapted=versions)


def _allowed(decision: Decision) -> Decision:
    if decision.on_stock.result == ERROR:
        return decision.failed(f"on stock, its check says {decision.on_stock}")
    if decision.row and not decision.row.checked and SECURITY in decision.fix.groups:
        return decision.failed("a security fix is adapted only if its check proves it")
    return decision
