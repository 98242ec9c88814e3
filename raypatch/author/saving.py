"""Save a new row of a fix, and warn of what `apply` would find later."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from raypatch.author.environments import runs_in_any_environment
from raypatch.author.names import undefined_name_warnings
from raypatch.author.stock import StockRays
from raypatch.author.store import Changes, Fixes, own_fixes, update
from raypatch.catalog.catalog import RECOMMENDED, Catalog, by_name
from raypatch.catalog.coverage import recorded_releases
from raypatch.catalog.loading import load
from raypatch.catalog.model import PORTED, USER, Fix, Resolved, Row
from raypatch.catalog.pairs import contents_with, render_pairs
from raypatch.catalog.releases import as_spans, in_span, is_dev_build
from raypatch.catalog.rows import with_row
from raypatch.catalog.selection import builtin
from raypatch.change.pairing import check_combines
from raypatch.change.run import trial_seconds
from raypatch.change.trial import Trial, as_stock_with
from raypatch.diagnose.checks import DEFECT, OK, check_hash, run_check
from raypatch.diffs.engines import engines_at_hand
from raypatch.errors import PatchError, RaypatchError, shell_word
from raypatch.files.staging import scratch_folder
from raypatch.target.locate import Install
from raypatch.target.survey import Survey


class Saved(NamedTuple):
    name: str
    row: Row
    path: str
    warnings: tuple[str, ...]


def known_fixes(folder: str) -> Catalog:
    return builtin().overlaid(own_fixes(folder))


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


def with_new_row(
    fix: Fix, own: Fix | None, row: Row, survey: Survey, rays: StockRays, *, amends: bool = False
) -> Fix:
    """The folder's `own` fix with the row. If `fix` is PORTED, its rows are those to add to."""
    is_ported = fix.origin == PORTED
    if is_ported:
        stock = {path: survey.stock_hash(path) for path in {*fix.paths, *row.stock}}
        twins = [each for each in fix.rows if each.stock == stock]
        row = row._replace(stock=stock, witness={p: None for each in twins for p in each.witness})
        fix = own or Fix(fix.name, fix.reason, fix.link, fix.optional, origin=PORTED)
    rows = with_row(
        own.rows if own else (), row, survey.stock_hashes, rays.hashes_at_hand, amends=amends
    )
    return fix._replace(rows=[each._replace(ported=is_ported) for each in rows])


def prove(row: Row, survey: Survey) -> None:
    """Render the pairs under each engine that works here."""
    with scratch_folder() as scratch:
        for renderer in engines_at_hand(scratch) if row.pairs else ():
            render_pairs(row.pairs, survey.stock, renderer)


def needed_by_checks(fixes: Iterable[Fix], catalog: Catalog, survey: Survey) -> list[Resolved]:
    """The other fixes that these fixes' checks need applied, if they support this Ray."""
    names = sorted({name for fix in fixes for name in fix.needs.fixes}.intersection(catalog.fixes))
    found = (catalog.fixes[name].resolve(survey.release, survey.stock_hash) for name in names)
    return load(filter(None, found), survey.stock)


def port_command(folder: str, name: str, targets: Iterable[str]) -> str:
    """A dev build cannot be fetched by its number, so its wheel or its install must be named."""
    numbered = ",".join(target for target in targets if not is_dev_build(target))
    to = f" --to {numbered}" if numbered else ""
    return f"raypatch port --only {name}{to} --patches {shell_word(folder)}"


def spans_of(releases: Iterable[str], fixes: Iterable[Fix]) -> list[str]:
    return as_spans(releases, recorded_releases([*builtin().fixes.values(), *fixes]))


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
