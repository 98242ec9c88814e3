"""Save a new row of a fix, and warn of what `apply` would find later."""

from __future__ import annotations

import os
from typing import NamedTuple

from raypatch.desk.folder.new_row import render_with_each_engine
from raypatch.desk.folder.overlaps import find_overlaps
from raypatch.desk.folder.store import Changes, Fixes, known_fixes, update, with_new_row
from raypatch.desk.port.coverage import port_command, spans_of
from raypatch.desk.port.decision import needed_by_checks
from raypatch.desk.port.proof import prove
from raypatch.desk.stock.environments import Environments, runs_in_any_environment
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import PatchError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.catalog import Catalog
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import USER, Fix, Resolved, Row
from raypatch.node.catalog.releases import in_span
from raypatch.node.hints import command
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import Survey


class UnprovenError(PatchError):
    """A fix fails its trial or its check, or uses an undefined name."""

    def __init__(self, name: str, problems: list[str]) -> None:
        self.problems = " ".join(problems)
        hint = "Your changes are kept. Correct them, or add --force to save the fix as it is."
        super().__init__(f"{name} was not saved. {self.problems}", hint)


class Saved(NamedTuple):
    name: str
    row: Row
    path: str
    warnings: tuple[str, ...]


def save_fix(
    folder: str,
    fix: Fix,
    row: Row,
    survey: Survey,
    rays: StockRays,
    *,
    force: bool = False,
    is_proven: bool = False,
) -> Saved:
    """`fix` gives the description. Its origin is PORTED if the row only extends another fix.

    Raises UnprovenError if its trial or its check fails, unless `force` is set.
    """
    render_with_each_engine(row, survey)
    catalog = known_fixes(folder)
    warnings: list[str] = []
    if not is_proven:
        is_installed = isinstance(survey.tree, Install)
        is_light = runs_in_any_environment(fix) and not fix.check_needs.starts_cluster
        can_check = is_installed and is_light
        with Environments(survey) as environments:
            new, needed = Resolved(fix, row), needed_by_checks([fix], catalog, survey)
            row, warnings, _, could_not_tell = prove(
                new, needed, environments, can_check, is_installed
            )
        if len(warnings) > could_not_tell and not force:
            raise UnprovenError(fix.name, warnings)
        if fix.check and not can_check:
            port = port_command(folder, fix.name, [survey.release])
            warnings.append(f"its check has not run. To run it in its own environment: {port}")
    warnings += _overlap_warnings(Resolved(fix._replace(origin=USER), row), catalog, survey)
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


def _overlap_warnings(new: Resolved, catalog: Catalog, survey: Survey) -> list[str]:
    others = (catalog.fixes[name] for name in sorted(catalog.usual - {new.name}))
    found = (fix.resolve(survey.release, survey.stock_hash) for fix in others)
    sharing = [other for other in found if other and other.row.results.keys() & new.row.results]
    try:
        error = find_overlaps([*load(sharing, survey.stock), new], survey).get(new.name)
    except PatchError as stale:
        error = stale
    return [f"{error.message} `apply` will refuse them together. {error.hint}"] if error else []


def _older_version_warnings(folder: str, fix: Fix, new: Row) -> list[str]:
    rows = [row for row in fix.rows if row.pairs or row.is_upstream_by_hunks_alone]
    older = [release for row in rows if row.pairs != new.pairs for release in row.releases]
    spans = spans_of(set(older).difference(new.releases), [fix])
    drop = command("drop", fix.name, "--ray-version", ",".join(spans), "--patches", folder)
    text = f"{fix.name} for Ray {', '.join(spans)} does not get this change. To port it again, "
    return [f"{text}first run: {drop}"] if spans else []
