"""`refresh`: follow a hand-edited .diff, and regenerate a damaged hashes.json."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from raypatch.desk.folder.new_row import new_row, render_with_each_engine
from raypatch.desk.folder.rows import with_row
from raypatch.desk.folder.salvage import salvaged
from raypatch.desk.folder.store import Changes, Fixes, refuse_unlisted, update
from raypatch.desk.port.attempt import move_pair
from raypatch.desk.port.coverage import lost_release_warnings
from raypatch.desk.port.proof import prove
from raypatch.desk.stock.environments import Environments
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import PatchError, UnsupportedError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.catalog import read_user_folder
from raypatch.node.catalog.coverage import users_releases
from raypatch.node.catalog.formats.fix_json import FIX_FILE
from raypatch.node.catalog.formats.folder import format1_releases, read_folder
from raypatch.node.catalog.loading import load_pair, read_pair_file
from raypatch.node.catalog.model import UNKNOWN, Fix, Pair, Resolved, Row
from raypatch.node.catalog.pairs import hunks_of
from raypatch.node.target.survey import Survey


class Refreshed(NamedTuple):
    pairs: list[str]
    """The stale pairs, by their path in the folder, without the extension."""
    regenerated: list[str]
    """The JSON files that were damaged."""
    warnings: list[str]


def refresh(folder: str, source: str, rays: StockRays, *, check: bool) -> Refreshed:
    """Ray is needed only if something is stale."""
    damaged: set[str] = set()

    def read(_: str) -> Fixes:
        return read_folder(folder, read_one=lambda _, name, __: salvaged(folder, name, damaged))

    fixes = read_user_folder(folder) if check or not os.path.isdir(folder) else read(folder)
    fixes = fixes or read_user_folder(folder)
    places = [f"{folder}/{name}" for name in (*fixes, *format1_releases(folder))]
    refuse_unlisted(folder, fixes.values(), places)
    releases = users_releases(fixes.values())
    stale = sorted(stem for fix in fixes.values() for stem in _stale_stems(fix))
    notes: list[str] = []
    if (stale or damaged) and not check:

        def change(own: Fixes) -> Changes:
            mending = [f for f in own.values() if _stale_stems(f) or _is_named(f, damaged)]
            return {fix.name: _refreshed(fix, source, rays, notes) for fix in mending}

        rewrite = [os.path.dirname(name) for name in damaged if name.endswith(FIX_FILE)]
        notes += update(folder, change, read, rewrite)
        notes += [f"{name}/{FIX_FILE} was missing. Describe the fix in it." for name in rewrite]
        fixes = read_user_folder(folder)
    known = builtin().overlaid(fixes).fixes
    notes += lost_release_warnings([known[name] for name in fixes], folder, releases)
    return Refreshed([os.path.relpath(stem, folder) for stem in stale], sorted(damaged), notes)


def _is_named(fix: Fix, damaged: set[str]) -> bool:
    return any(os.path.dirname(name) == fix.name for name in damaged)


def _stale_stems(fix: Fix) -> set[str]:
    stale = set()
    for files, pair in {pair.files: pair for row in fix.rows for pair in row.pairs}.items():
        try:
            load_pair(pair, None)
        except PatchError:
            read_pair_file(pair, "diff")  # which says what to do if it is missing
            stale.add(files.stem if files else "")
    return stale


def _refreshed(fix: Fix, source: str, rays: StockRays, notes: list[str]) -> Fix:
    """Recompute each row whose Ray is installed or cached, and leave the others for `port`."""
    stale = _stale_stems(fix)
    waiting = [row for row in fix.rows if row.is_outdated or stale.intersection(_stems(row))]
    # A Ray that already had the old hunks may not have the edited ones.
    rows = [row for row in fix.rows if row not in waiting]
    rows = [row for row in rows if not (stale and row.is_upstream_by_hunks_alone)]
    fresh: dict[str, Pair | None] = {}  # None: the edited diff no longer changes anything
    redone = []
    for row in waiting:
        survey = _ray_for(row, source, rays)
        if survey and (new := _redone(fix, row, stale, survey)):
            made = {pair.path: pair for pair in new.pairs}
            fresh.update({stem: made.get(path) for stem, path in _stems(row).items()})
            redone.append((row, new, survey))
            resolved, environments = Resolved(fix, new), Environments(survey)
            proof = prove(resolved, (), environments, with_check=False, with_trial=False)
            notes += [problem for problem in proof.problems if problem not in notes]
    rows += filter(lambda row: row.pairs, (_outdated(row, stale, fresh) for row in waiting))
    for row, new, survey in redone:
        # A complete row is valid for all its releases, since they have the same files.
        for release in row.releases if row.is_complete else [survey.release]:
            hashes = survey.stock_hashes
            rows = with_row(rows, new._replace(releases=(release,)), hashes, rays.hashes_at_hand)
    return fix._replace(rows=rows)


def _stems(row: Row) -> dict[str, str]:
    return {pair.files.stem: pair.path for pair in row.pairs if pair.files}


def _ray_for(row: Row, source: str, rays: StockRays) -> Survey | None:
    named = rays.survey(source) if source else rays.installed
    candidates = (named, *map(rays.at_hand, row.releases))
    return next((s for s in candidates if s and row.describes(s.release, s.stock_hash)), None)


def _redone(fix: Fix, row: Row, stale: set[str], survey: Survey) -> Row | None:
    contents = {}
    for pair in row.pairs:
        pair = pair._replace(diff=read_pair_file(pair, "diff"))
        hunks = [hunk for hunk in hunks_of(pair, recount=True) if hunk.edits()]
        is_own = bool(pair.files and pair.files.stem.endswith(f"{row.releases[0]}/{pair.path}"))
        contents[pair.path], conflicts, *_ = move_pair(pair, hunks, survey, trust_lines=is_own)
        if conflicts and pair.files and pair.files.stem in stale:
            raise PatchError(
                f"{pair.source('diff')}:{conflicts[0].at}: "
                f"in Ray {survey.release}, {conflicts[0].reason}.",
                'Only "+" lines may differ from stock Ray. For other changes, use `raypatch edit`.',
            )
        if conflicts:
            return None
    new = new_row(fix.name, contents, survey, row.relies_on)
    if not new.pairs:
        hint = "Restore them, or remove the fix with `raypatch drop`."
        raise PatchError(f"The diffs of {fix.name} no longer change anything.", hint)
    render_with_each_engine(new, survey)
    checked = row.checked if new.results == row.results else ""
    return new._replace(checked=checked, ported=row.ported)


def _outdated(row: Row, stale: set[str], fresh: Mapping[str, Pair | None]) -> Row:
    pairs = []
    for pair in row.pairs:
        stem = pair.files.stem if pair.files else ""
        if stem in fresh and stem in stale:
            new = fresh[stem]
            pairs += [Pair(pair.path, pair.stock, UNKNOWN, diff=new.diff)] if new else []
        elif stem in stale:
            raise UnsupportedError(
                f"{pair.source('diff')} is for Ray {row.releases[0]}, which is neither installed "
                "nor cached.",
                f"Name an install of it with --python, or add --wheel {row.releases[0]} to "
                "download it.",
            )
        else:
            pairs.append(pair._replace(result=UNKNOWN))
    return row._replace(pairs=tuple(pairs), checked="")
