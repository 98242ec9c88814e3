"""Test a fix on one Ray: its names, its check, and the trial. Every authoring command uses this."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.checks.run import DEFECT, OK, SKIPPED, Verdict, check_hash
from raypatch.desk.checks.undefined_names import undefined_name_warnings
from raypatch.desk.stock.environments import Environments
from raypatch.errors import PatchError, RaypatchError
from raypatch.node.catalog.model import USER, Resolved, Row
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.sandbox.trial import PASSED, Trial, as_stock_with

COMPILING = threading.Lock()
"""Compiling changes the process's warning filters for a moment."""


class Proof(NamedTuple):
    row: Row
    """With `checked` set, if the check went from `defect` to `ok`."""
    problems: list[str]
    is_untried: bool
    """A trial was wanted, but this Ray cannot be imported here."""
    could_not_tell: bool = False
    """One of the problems is only that its check was skipped, or could not be run."""


def prove(
    new: Resolved,
    needed: Sequence[Resolved],
    environments: Environments,
    with_check: bool = True,
    with_trial: bool = True,
    on_stock: Verdict | None = None,
) -> Proof:
    """`needed` are the fixes that its check needs. `on_stock` is that check's verdict, if known."""
    (fix, row), survey = new, environments.survey
    with COMPILING:
        problems = undefined_name_warnings(contents_with([new], survey.stock), survey.stock)
    could_not_tell = False
    if fix.check and with_check:
        try:
            stock = on_stock or environments.check(fix, as_stock_with(needed, survey))
            patched = environments.check(fix, as_stock_with([*needed, new], survey))
        except PatchError as error:
            problems.append(f"Its check has not run. {error.message}")
            could_not_tell = True
        else:
            could_not_tell = SKIPPED in (stock.result, patched.result)
            if (stock.result, patched.result) == (DEFECT, OK):
                row = row._replace(checked=check_hash(fix))
            else:
                problems.append(
                    f"Its check does not prove it: on stock it says {stock}, and patched {patched}."
                )
    verdict = None
    if with_trial:
        with suppress(RaypatchError, OSError):  # it overlaps another, or no such Ray runs here
            install, survey = environments.runnable(fix.check_needs)
            # Ray may need its applied fixes to import at all.
            others = {
                each.name: each
                for each in (*survey.state.fixes, *needed)
                if each.is_shipped or row.results.keys().isdisjoint(each.row.results)
            }
            fixes = [*{**others, fix.name: Resolved(fix._replace(origin=USER), row)}.values()]
            as_stock_with(fixes, survey)
            try:
                verdict = Trial(install, survey).run(fixes)
            except PatchError as error:
                problems.append(f"{error.message} `apply` will refuse this fix.")
                return Proof(row, problems, False, could_not_tell)
    return Proof(row, problems, with_trial and verdict != PASSED, could_not_tell)


def untried_warning(name: str, release: str) -> str:
    return (
        f"{name} was merged, and Ray {release} cannot be imported here to try it. "
        "`apply` runs that trial before it writes."
    )
