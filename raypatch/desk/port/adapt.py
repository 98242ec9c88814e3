"""`apply --adapt`: do `port`'s work in memory, for the fixes that have no row for this Ray."""

from raypatch.desk.checks.run import ERROR
from raypatch.desk.port.decision import Decision, decide_all, without_overlaps
from raypatch.desk.stock.environments import Environments
from raypatch.errors import UnsupportedError
from raypatch.node.catalog.catalog import SECURITY, extended
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import PORTED, Fix, Row
from raypatch.node.catalog.request import Request, Selection
from raypatch.node.catalog.selection import available, change_by
from raypatch.node.files.lock import locked
from raypatch.node.hints import port_hint
from raypatch.node.target.held_request import selection_for
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import Survey


def adapted(flags: Flags, install: Install) -> Selection:
    """The selection, with a row for this Ray in each fix. Raises if a fix cannot be adapted."""
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        selection = _as_before_adapting(selection_for(flags, survey), flags)
        survey.files(())  # read now, while no other run can change them
    release, stock = survey.release, survey.stock_hash
    found = {name: fix.resolve(release, stock) for name, fix in selection.fixes.items()}
    # A declaration that Ray has the fix is unverified, so the hunks are tried first.
    names = [name for name, each in found.items() if not each or each.is_declared_upstream]
    lacking = [selection.fixes[name] for name in names]
    lacking = [fix._replace(check="") if fix.check_needs.starts_cluster else fix for fix in lacking]
    if not lacking:
        return selection
    decided = {each.name: each for each in load(filter(None, found.values()), survey.stock)}
    problems = {}
    with Environments(survey) as environments:
        decisions = list(map(_allowed, decide_all(lacking, decided, environments)))
    for decision in without_overlaps(decisions, decided.values(), survey):
        fix = selection.fixes[decision.fix.name]
        if decision.row:
            selection = _with_row(selection, fix, decision.row._replace(adapted=True))
        elif not (found[fix.name] and decision.leaves_declaration):
            problems[fix.name] = decision.reason
    if problems:
        listed = "".join(f"\n  {name}: {problem}." for name, problem in problems.items())
        raise UnsupportedError(
            f"Some fixes cannot be adapted to this Ray {release}, so nothing was changed.{listed}",
            f"Add --skip {','.join(problems)}, or resolve the problems by hand after running: "
            + port_hint(),
        )
    return selection


def _as_before_adapting(selection: Selection, flags: Flags) -> Selection:
    """Each run asks again, since packages change. A fix whose folder is not named stays."""
    at_hand, supplied = available(flags).fixes, change_by(flags).own
    steps, own, versions = selection.request
    again = {n for n in versions if n in supplied or (n in at_hand and own[n].origin == PORTED)}
    own = {n: supplied.get(n, fix) for n, fix in own.items() if n in supplied or n not in again}
    request = Request(steps, own, {n: version for n, version in versions.items() if n not in again})
    fixes = {name: at_hand[name] if name in again else fix for name, fix in selection.fixes.items()}
    return selection._replace(request=request, fixes=fixes)


def _with_row(selection: Selection, fix: Fix, row: Row) -> Selection:
    steps, own, versions = selection.request
    addition = Fix(fix.name, fix.reason, origin=PORTED, rows=[row])
    own = {**own, fix.name: extended(own[fix.name], addition) if fix.name in own else addition}
    request = Request(steps, own, {**versions, fix.name: fix.version})
    fixes = {**selection.fixes, fix.name: extended(fix, addition)}
    return selection._replace(request=request, fixes=fixes)


def _allowed(decision: Decision) -> Decision:
    if decision.on_stock.result == ERROR:
        return decision.failed(f"on stock, its check says {decision.on_stock}")
    if decision.row and not decision.row.checked and SECURITY in decision.fix.groups:
        return decision.failed("a security fix is adapted only if its check proves it")
    return decision
