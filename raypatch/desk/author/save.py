"""Save a new row of a fix, and warn of what `apply` would find later."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.checks.run import DEFECT, OK, check_hash, run_check
from raypatch.desk.checks.undefined_names import undefined_name_warnings
from raypatch.desk.folder.new_row import prove
from raypatch.desk.folder.store import Changes, Fixes, known_fixes, update, with_new_row
from raypatch.desk.port.attempt import check_combines
from raypatch.desk.port.coverage import port_command, spans_of
from raypatch.desk.port.decision import needed_by_checks
from raypatch.desk.stock.environments import runs_in_any_environment
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import PatchError, RaypatchError, shell_word
from raypatch.node.catalog.catalog import RECOMMENDED, Catalog, by_name
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import USER, Fix, Resolved, Row
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.catalog.releases import in_span
from raypatch.node.catalog.selection import builtin
from raypatch.node.change.run import trial_seconds
from raypatch.node.sandbox.trial import Trial, as_stock_with
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import Survey


class Saved(NamedTuple):
    name: str
    row: Row
    path: str
    warnings: tuple[str, ...]


def save_fix(folder: str, fix: Fix, row: Row, survey: Survey, rays: StockRays) -> Saved:
    """`fix` gives the description. Its origin is PORTED if the row only extends another fix.

    Nothing here refuses a fix that only fails beside others, or in this environment.
    """
    prove(row, survey)
    catalog = known_fixes(folder)
    row, warnings = _checked(fix, row, catalog, survey, folder)
    recommended = [catalog.fixes[name] for name in catalog.groups.get(RECOMMENDED, ())]
    usual = by_name([*catalog.defaults, *recommended]).values()
    warnings += _overlap_warnings(Resolved(fix, row), usual, survey)
    warnings += undefined_name_warnings(
        contents_with([Resolved(fix, row)], survey.stock), survey.stock
    )
    warnings += _trial_warnings(Resolved(fix._replace(origin=USER), row), survey)
    if fix.only and not any(in_span(survey.release, span) for span in fix.only):
        warnings.append(f"{fix.name} is declared to be only for Ray {', '.join(fix.only)}.")

    def change(own: Fixes) -> Changes:
        old = own.get(fix.name)
        if fix.origin == USER and fix.name in builtin().fixes and not (old and old.origin == USER):
            warnings.append(f"{fix.name} now replaces the built-in fix, on every release.")
        new = with_new_row(fix, old, row, survey, rays, amends=True)
        previous = old and old.row_for(survey.release, survey.stock_hash)
        if previous and previous.pairs and previous.results != row.results:
            warnings.extend(_older_version_warnings(folder, new, row))
        return {fix.name: new}

    notes = update(folder, change)
    return Saved(fix.name, row, os.path.join(folder, fix.name), (*warnings, *notes))


def _checked(
    fix: Fix, row: Row, catalog: Catalog, survey: Survey, folder: str
) -> tuple[Row, list[str]]:
    tree = survey.tree
    if not fix.check:
        return row, []
    if not (isinstance(tree, Install) and runs_in_any_environment(fix)):
        command = port_command(folder, fix.name, [survey.release])
        return row, [f"its check has not run. To run it in its own environment: {command}"]
    needed = needed_by_checks([fix], catalog, survey)
    try:
        contents = [as_stock_with(each, survey) for each in (needed, [*needed, Resolved(fix, row)])]
    except PatchError as error:
        return row, [f"its check has not run. {error.message}"]
    stock, patched = (run_check(tree, fix, each) for each in contents)
    if (stock.result, patched.result) == (DEFECT, OK):
        return row._replace(checked=check_hash(fix)), []
    return row, [f"its check does not prove it: on stock it says {stock}, and patched {patched}."]


def _overlap_warnings(new: Resolved, usual: Iterable[Fix], survey: Survey) -> list[str]:
    found = (f.resolve(survey.release, survey.stock_hash) for f in usual if f.name != new.name)
    sharing = [other for other in found if other and other.row.results.keys() & new.row.results]
    try:
        check_combines(new, load(sharing, survey.stock), survey)
    except PatchError as error:
        return [f"{error.message} `apply` will refuse them together. {error.hint}"]
    return []


def _trial_warnings(new: Resolved, survey: Survey) -> list[str]:
    if not isinstance(survey.tree, Install):
        return []
    # Ray may need its applied fixes to import at all.
    applied = [fix for fix in survey.state.fixes if fix.name != new.name and fix.is_shipped]
    with suppress(RaypatchError, OSError):  # such as an overlap, which has its own warning
        as_stock_with([*applied, new], survey)
        try:
            Trial(survey.tree, survey, trial_seconds()).run([*applied, new])
        except PatchError as error:
            return [f"{error.message} `apply` will refuse this fix."]
    return []


def _older_version_warnings(folder: str, fix: Fix, new: Row) -> list[str]:
    older = [
        r
        for row in fix.rows
        if (row.pairs or row.rests_on_hunks) and row.pairs != new.pairs
        for r in row.releases
    ]
    spans = spans_of(set(older).difference(new.releases), [fix])
    drop = (
        f"raypatch drop {fix.name} --ray-version {','.join(spans)} --patches {shell_word(folder)}"
    )
    text = f"{fix.name} for Ray {', '.join(spans)} does not get this change. To port it again, "
    return [f"{text}first run: {drop}"] * bool(spans)
