"""Say what an install holds, whichever selection put it there."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from raypatch.errors import ModifiedError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.model import BUILTIN, Fix
from raypatch.node.catalog.request import Selection
from raypatch.node.catalog.selection import NO_FIXES, all_support
from raypatch.node.files.lock import locked
from raypatch.node.files.names import is_under, name_of
from raypatch.node.files.reading import digest
from raypatch.node.target.kept_selection import hook_selection
from raypatch.node.target.locate import Install
from raypatch.node.target.packages import missing_packages
from raypatch.node.target.removed import backup_folder, backup_name, journal_name
from raypatch.node.target.results import FileStatus, Ray, Status
from raypatch.node.target.survey import MODIFIED, PATCHED, SKYPILOT, STOCK, Seen, Survey

PARTIAL, UNSUPPORTED = "partial", "unsupported"


def read_status(install: Install, selection: Selection = NO_FIXES) -> Status:
    with locked(install.lock_file, exclusive=False):
        return status_of(install, Survey(install), selection)


def status_of(install: Install, survey: Survey, selection: Selection = NO_FIXES) -> Status:
    """`selection` is used only to decide whether an unpatched Ray is stock or unsupported."""
    files = survey.files(() if survey.state.files else watched_paths(survey))
    state = _summary(survey, files, selection)
    missing = missing_packages(install, survey.state.fixes) if state == PATCHED else ()
    if missing:
        state = PARTIAL
    return Status(
        state=state,
        ray=ray_of(install, survey),
        fingerprint=survey.state.fingerprint if state == PATCHED else None,
        fixes=() if state in (STOCK, UNSUPPORTED) else tuple(f.name for f in survey.state.fixes),
        files=tuple(FileStatus(seen.path, seen.state) for seen in files),
        hook=bool(install.hook_bundle),
        changed_at=_last_change(install, survey),
        missing_packages=missing,
    )


def ray_of(install: Install, survey: Survey) -> Ray:
    return Ray(survey.release, install.path("ray"))


def watched_paths(survey: Survey) -> list[str]:
    """Where to look for edits in a Ray that we have not patched: the default fixes' files."""
    paths = {path for fix in builtin().defaults for path in _changed_paths(fix, survey)}
    return sorted(path for path in paths if survey.stock_hash(path))


def _changed_paths(fix: Fix, survey: Survey) -> Iterable[str]:
    row = fix.row_for(survey.release, survey.stock_hash)
    return row.results if row else fix.paths


def is_in_order(survey: Survey, files: Iterable[Seen]) -> bool:
    """Whether the state is final, and RECORD and the backups are just as it says."""
    state, record = survey.state, survey.record
    has_record = survey.tree.has_record
    if state.pending or (has_record and (survey.state_name in record) != bool(state.files)):
        return False
    for seen in files:
        known = state.files.get(seen.path)
        if known is None:
            if _has_stray_backup(seen):
                return False
            continue
        listed = record.digest(survey.backup_name(seen.path)), record.digest(name_of(seen.path))
        is_listed = listed == (seen.stock_hash, known.result) or not has_record
        if seen.backup_hash != seen.stock_hash or not is_listed:
            return False
    return _are_folders_in_order(survey)


def _are_folders_in_order(survey: Survey) -> bool:
    """The removed folders are gone, and the state, the journal, its backups and RECORD agree."""
    tree, removed, record = survey.tree, survey.removed, survey.record
    if not removed.fixes:
        return not _lists_removed_files(survey)
    in_state, in_journal = (
        {(each.name, each.fix.removes) for each in fixes if each.fix.removes}
        for fixes in (survey.state.fixes, removed.fixes)
    )
    stored = {backup_name(tree, name): backup.size for name, backup in removed.backups.items()}
    is_listed = record.digest(journal_name(tree)) == digest(survey.contents[journal_name(tree)])
    listed = {name for name in record.names() if is_under(name, [backup_folder(tree)])}
    is_listed = is_listed and listed == stored.keys() and record.names().isdisjoint(removed.rows)
    return (
        in_state == in_journal
        and (is_listed or not tree.has_record)
        and tree.sizes_under(backup_folder(tree)) == (stored or None)
        and all(tree.sizes_under(name_of(path)) is None for path in removed.folders)
    )


def _lists_removed_files(survey: Survey) -> bool:
    return journal_name(survey.tree) in survey.record


def _has_stray_backup(seen: Seen) -> bool:
    return seen.backup_hash is not None and seen.backup_hash == seen.stock_hash


def _summary(survey: Survey, files: Sequence[Seen], selection: Selection) -> str:
    states = {seen.state for seen in files}
    ours = is_ours(survey) or bool(survey.removed.fixes) or _lists_removed_files(survey)
    if not ours and states.isdisjoint((PATCHED, SKYPILOT)) and not _is_supported(survey, selection):
        return UNSUPPORTED
    if MODIFIED in states:
        return MODIFIED
    if SKYPILOT in states:
        return SKYPILOT
    if states <= {STOCK} and not ours:
        return STOCK
    complete = {survey.file(path).state for path in survey.state.files} == {PATCHED}
    return PATCHED if complete and is_in_order(survey, files) else PARTIAL


def is_ours(survey: Survey) -> bool:
    """Whether there is a state that is not just left over from before Ray was reinstalled."""
    if survey.tree.has_record:
        return survey.state_name in survey.record
    return survey.state.pending or any(survey.file(p).state != STOCK for p in survey.state.files)


def _is_supported(survey: Survey, selection: Selection) -> bool:
    """Whether the defaults, the user's selected fixes, the selection or the hook support it."""
    selected = list(selection.fixes.values())
    choices = [builtin().defaults, [fix for fix in selected if fix.origin != BUILTIN], selected]
    with suppress(ModifiedError):  # `hook status` reports a damaged hook
        choices.append(list((hook_selection(survey.tree) or NO_FIXES).fixes.values()))
    return any(fixes and all_support(fixes, survey.release, survey.stock_hash) for fixes in choices)


def _last_change(install: Install, survey: Survey) -> float:
    # Not the state file's time: from a patched wheel, it may be a link into uv's cache.
    state = survey.state
    if state.changed_at and not state.pending:
        # The files may have been copied here since, with the state.
        paths = (install.path(name_of(path)) for path in state.files)
        return max([state.changed_at, *(os.lstat(p).st_ctime for p in paths if os.path.lexists(p))])
    if state.pending or not install.has_record:
        return os.stat(install.path(install.info)).st_mtime
    record = os.stat(install.path(survey.record_name))
    return record.st_ctime if state.files else record.st_mtime  # ctime: when we renamed it
