"""Work out the bookkeeping that goes with a plan: backups, the state file and RECORD."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import NamedTuple

from raypatch.node.catalog.identity import identity_of
from raypatch.node.catalog.model import Contents
from raypatch.node.change.plan import Plan, Target
from raypatch.node.files.names import name_of, path_of
from raypatch.node.files.reading import STATE_LIMIT, digest, sha256, too_large
from raypatch.node.target.bytecode import source_name
from raypatch.node.target.record import Record, RecordRow, row_tail
from raypatch.node.target.removed import (
    Removed,
    backup_folder,
    backup_name,
    old_journal_name,
)
from raypatch.node.target.state import FileRecord, State, dump_state
from raypatch.node.target.survey import OUTDATED, PATCHED, Survey


class Bookkeeping(NamedTuple):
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


def plan_bookkeeping(
    survey: Survey,
    plan: Plan,
    contents: Contents,
    bytecode: Mapping[str, dict[str, int]],
    stamp: Mapping[str, object] | None = None,
    changed_at: float = 0.0,
) -> Bookkeeping:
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
    removed = _with_rows(plan.removal.journal, stock)
    both = _with_rows(_joined(survey.removed, removed), stock)
    holds = identity_of(plan.selection)
    state = State(plan.fixes, final, False, plan.request, removed, changed_at, stamp, holds)
    journal = dump_state(State(plan.fixes, pending, True, plan.request, both), survey.release)
    if len(journal) > STATE_LIMIT:
        raise too_large("The selection", STATE_LIMIT)
    record, state_bytes = stock, None
    if final:
        state_bytes = dump_state(state, survey.release)
        written, gone = _changed_rows(survey, state, contents)
        written[survey.state_name] = _last_row(state_bytes)
        for name, backup in removed.backups.items():
            written[backup_name(survey.tree, name)] = RecordRow(sys.maxsize, row_tail(*backup))
        record = stock.edited(written, [*gone, *removed.rows])
    interim = _with_what_goes(record, survey.record, stock)
    if both.backups:  # the folder is empty for a moment, and uv would leave it if it is not listed
        interim = interim.edited({backup_folder(survey.tree): RecordRow(sys.maxsize, ",")})
    return Bookkeeping(state, state_bytes, journal, backups, record, interim)


def _with_what_goes(final: Record, now: Record, stock: Record) -> Record:
    """It is built on the stock rows, so that taking ours out again leaves those in their order."""
    if now.names() <= final.names():
        return final
    ours = {name: now.row(name).tail for name in now.names() - stock.names()}
    ours.update((name, final.row(name).tail) for name in final.names())
    return stock.edited({name: RecordRow(sys.maxsize, tail) for name, tail in ours.items()})


def _with_rows(removed: Removed, stock: Record) -> Removed:
    names = filter(removed.holds, stock.names()) if removed.folders else ()
    rows = {name: stock.row(name) for name in names}
    return removed._replace(rows=rows, repeats=stock.repeats(rows))


def _joined(old: Removed, new: Removed) -> Removed:
    kept = {(each.name, each.fix.removes) for each in new.fixes}
    going = [each for each in old.fixes if (each.name, each.fix.removes) not in kept]
    folders = tuple(sorted({*old.folders, *new.folders}))
    return Removed((*going, *new.fixes), folders, backups={**old.backups, **new.backups})


def _backup_must_change(target: Target, survey: Survey) -> bool:
    seen = target.seen
    # A file of that name which is neither stock nor ours is someone's, and not in our way.
    is_ours = seen.path in survey.state.files or seen.backup_hash == seen.stock_hash
    concerns_us = target.pairs or is_ours
    return seen.lacks_backup or (seen.backup_hash != target.backup_hash and bool(concerns_us))


def _stock_record(survey: Survey) -> Record:
    """RECORD with all our changes undone, however far the last run got with them."""
    files, record, removed = survey.state.files, survey.record, survey.removed
    if removed.fixes or old_journal_name(survey.tree) in record:
        ours = [name for name in record.names() if name.startswith(backup_folder(survey.tree))]
        record = record.edited({}, [*ours, *removed.rows])
    if not (files or removed.rows):
        return record
    added = [path for path, file in files.items() if file.stock is None]
    drop = {survey.state_name, *map(survey.backup_name, files), *(name_of(path) for path in added)}
    drop.update(name for names in _compiled_rows(record, added).values() for name in names)
    rows = {name: row for file in files.values() for name, row in file.rows.items()}
    return record.edited({**rows, **removed.rows}, drop, removed.repeats)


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


def _compiled_rows(record: Record, paths: list[str]) -> dict[str, list[str]]:
    """pip lists each .pyc, and those rows come and go with their source."""
    if not paths:
        return {}
    found: dict[str, list[str]] = {path: [] for path in paths}
    for name in record.names():
        source = path_of(source_name(name) or "")
        if source in found:
            found[source].append(name)
    return found
