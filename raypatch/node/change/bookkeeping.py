"""Work out the bookkeeping that goes with a plan: backups, the state file and RECORD."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import NamedTuple

from raypatch.node.catalog.model import UNAFFECTED, UPSTREAM, Contents, pairs_by_path
from raypatch.node.catalog.source import source_of
from raypatch.node.change.plan import Plan, Target
from raypatch.node.files.limits import STATE_LIMIT, too_large
from raypatch.node.files.names import name_of, path_of
from raypatch.node.files.reading import digest, sha256
from raypatch.node.settled import record_hash
from raypatch.node.target import skypilot
from raypatch.node.target.bytecode import source_name
from raypatch.node.target.record import Record, RecordRow, row_tail
from raypatch.node.target.state import FileRecord, Settled, State, dump_state
from raypatch.node.target.survey import OUTDATED, PATCHED, Survey


class Records(NamedTuple):
    state: State
    """The final state. It has no files after a revert."""
    state_bytes: bytes | None
    journal: bytes
    """The pending state, which explains every file while the change is under way."""
    backups: dict[str, bytes | None]
    """The backups to write, or with None to remove, by the path of their file."""
    record: Record
    interim: Record
    """While the change is under way: lists both what comes and what goes."""


def plan_records(
    survey: Survey, plan: Plan, contents: Contents, bytecode: Mapping[str, dict[str, int]]
) -> Records:
    stock = _stock_record(survey)
    compiled = _compiled_rows(stock, [path for path in contents if contents[path] is None])
    pending, final, backups = {}, {}, {}
    for target in plan.targets:
        path = target.seen.path
        names = [name for name in (name_of(path), *compiled.get(path, ())) if name in stock]
        rows = {name: stock.row(name) for name in names}
        pycs = bytecode.get(path, {})
        file = FileRecord(target.seen.stock_hash, digest(contents[path]), rows, (), {})
        if target.pairs:
            final[path] = file._replace(bytecode=pycs if file.result is None else {})
        known = survey.state.files.get(path, file)
        earlier = (target.seen.content_hash,) if target.seen.state in (PATCHED, OUTDATED) else ()
        pending[path] = file._replace(rows={**known.rows, **rows}, earlier=earlier, bytecode=pycs)
        if _backup_must_change(target, survey):
            backups[path] = target.seen.stock_bytes if target.backup_hash else None
    state = State(plan.fixes, final, plan.selection.pinned, request=plan.selection.request)
    written, gone = _changed_rows(survey, state, contents)
    record = stock.edited(written, gone) if final else stock  # so far without the state's row
    state = state._replace(settled=_settled(survey, plan, record))
    journal = dump_state(state._replace(files=pending, pending=True), survey.release)
    if len(journal) > STATE_LIMIT:
        raise too_large("The selection", STATE_LIMIT)
    state_bytes = dump_state(state, survey.release) if final else None
    if state_bytes:
        record = stock.edited({survey.state_name: _last_row(state_bytes), **written}, gone)
    going = {name: survey.record.row(name) for name in survey.record.names() - record.names()}
    return Records(
        state, state_bytes, journal, backups, record, record.edited(going) if going else record
    )


def _backup_must_change(target: Target, survey: Survey) -> bool:
    seen = target.seen
    # A file of that name which is neither stock nor ours is someone's, and not in our way.
    concerns_us = (
        target.pairs or seen.path in survey.state.files or seen.backup_hash == seen.stock_hash
    )
    return seen.backup_is_owed or (seen.backup_hash != target.backup_hash and bool(concerns_us))


def _stock_record(survey: Survey) -> Record:
    """RECORD with all our changes undone, however far the last run got with them."""
    files = survey.state.files
    if not files:
        return survey.record
    added = [path for path, file in files.items() if file.stock is None]
    drop = {survey.state_name, *map(survey.backup_name, files), *(name_of(path) for path in added)}
    drop.update(name for names in _compiled_rows(survey.record, added).values() for name in names)
    rows = {name: row for file in files.values() for name, row in file.rows.items()}
    return survey.record.edited(rows, drop)


def _changed_rows(
    survey: Survey, state: State, contents: Contents
) -> tuple[dict[str, RecordRow], set[str]]:
    """The rows of RECORD for the patched files and their backups, and the names that go."""
    files = {}
    drop: set[str] = set()
    for path, file in state.files.items():
        content, original = contents[path], survey.stock(path)
        if content is None:
            drop.update(file.rows)
        else:
            files[name_of(path)] = content
        if original is not None:
            files[survey.backup_name(path)] = original
    return {name: _last_row(data) for name, data in files.items()}, drop


def _last_row(data: bytes) -> RecordRow:
    return RecordRow(sys.maxsize, row_tail(sha256(data), len(data)))


def _settled(survey: Survey, plan: Plan, record: Record) -> Settled:
    earlier, selection = survey.state.settled, plan.selection
    left_out = {name: kind for kind in (UPSTREAM, UNAFFECTED) for name in plan.left_out_as(kind)}
    if selection.kept and earlier and survey.state.fixes:
        left_out = earlier.left_out
    # These add lines to the output that settled.py does not write.
    is_unusual = (
        plan.declared
        or any(fix.row.adapted for fix in (*plan.fixes, *plan.left_out))
        or any(pair.result is None for fix in plan.fixes for pair in fix.pairs)
        or (selection.kept and earlier and not earlier.record)
    )
    patched = pairs_by_path(plan.fixes)
    watched = {p: survey.stock_hash(p) for p in skypilot.CONTENTS if p not in patched}
    return Settled(
        source_of(selection) if patched else "",
        "" if is_unusual or not survey.tree.has_record else record_hash(record.data),
        left_out,
        {path: found for path, found in watched.items() if found},
    )


def _compiled_rows(record: Record, paths: list[str]) -> dict[str, list[str]]:
    """pip lists each .pyc, and those rows come and go with their source."""
    found: dict[str, list[str]] = {path: [] for path in paths}
    for name in record.names() if paths else ():
        source = path_of(source_name(name) or "")
        if source in found:
            found[source].append(name)
    return found
