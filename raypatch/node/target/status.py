"""Say what an install holds, whichever selection put it there."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from raypatch.errors import RaypatchError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.catalog import BASE, RECOMMENDED
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.model import BUILTIN, Fix
from raypatch.node.catalog.request import NO_FIXES, Selection
from raypatch.node.catalog.selection import all_support, resolve_all
from raypatch.node.files.lock import locked
from raypatch.node.files.names import is_under, name_of
from raypatch.node.files.staging import leftovers
from raypatch.node.stamp import plain_question
from raypatch.node.target.held_request import selection_for
from raypatch.node.target.hook_settings import package_beside
from raypatch.node.target.locate import Install
from raypatch.node.target.packages import missing_packages
from raypatch.node.target.removed import backup_folder, backup_name, old_journal_name
from raypatch.node.target.results import FileStatus, Ray, Status
from raypatch.node.target.survey import MODIFIED, PATCHED, SKYPILOT, STOCK, Seen, Survey

PARTIAL, UNSUPPORTED = "partial", "unsupported"


def read_status(
    install: Install, select: Callable[[Survey], Selection] = lambda survey: NO_FIXES
) -> Status:
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        status = status_of(install, survey, select(survey))
        if status.state != PATCHED:
            return status
        if unpurged(install, survey):
            return status._replace(state=PARTIAL, fingerprint=None)
        return status._replace(would_add=_would_add(survey))


def unpurged(install: Install, survey: Survey) -> list[str]:
    """A run that was killed as it cleared up may have left the files of a removed folder."""
    is_purged = survey.removed.folders and not (survey.removed.backups or survey.state.pending)
    found = leftovers(install.staging_folder) if is_purged else ()
    return [os.path.relpath(path, install.site) for path in found]


def _would_add(survey: Survey) -> tuple[str, ...]:
    """The fixes that a plain `apply` would add or amend, as after an upgrade of raypatch."""
    if plain_question() not in (survey.state.stamp or {}).get("answers", ()):
        with suppress(RaypatchError):  # it is for `apply` to say why it cannot
            return lacking_fixes(selection_for(Flags(), survey), survey)
    return ()


def lacking_fixes(selection: Selection, survey: Survey) -> tuple[str, ...]:
    """Those that this Ray needs, and does not have in that version. Raises if one has no row."""
    in_place = fixes_in_place(survey)
    has = {each.name: each.row.results for each in survey.state.fixes if each.name in in_place}
    found = resolve_all(selection.fixes, survey.release, survey.stock_hash)
    return tuple(e.name for e in found if e.pairs and e.row.results != has.get(e.name))


def fixes_in_place(survey: Survey) -> set[str]:
    """The applied fixes whose files all hold what raypatch wrote."""
    lost = {seen.path for seen in survey.files(()) if seen.state != PATCHED}
    return {fix.name for fix in survey.state.fixes if lost.isdisjoint(fix.row.results)}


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
        package=package.package if (package := package_beside(install)) else None,
    )


def ray_of(install: Install, survey: Survey) -> Ray:
    return Ray(survey.release, install.path("ray"))


def watched_paths(survey: Survey) -> list[str]:
    """Where to look for edits in a Ray that we have not patched: the recommended fixes' files."""
    paths = {path for fix in builtin().group(RECOMMENDED) for path in _changed_paths(fix, survey)}
    return sorted(path for path in paths if survey.stock_hash(path))


def _changed_paths(fix: Fix, survey: Survey) -> Iterable[str]:
    row = fix.row_for(survey.release, survey.stock_hash)
    return row.results if row else fix.paths if BASE in fix.groups else ()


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
    """The removed folders are gone, and the state, their backups and RECORD agree."""
    tree, removed, record = survey.tree, survey.removed, survey.record
    if not removed.fixes:
        return not _lists_removed_files(survey)
    stored = {backup_name(tree, name): backup.size for name, backup in removed.backups.items()}
    listed = {name for name in record.names() if is_under(name, [backup_folder(tree)])}
    is_listed = listed == stored.keys() and record.names().isdisjoint(removed.rows)
    return (
        {each.name for each in removed.fixes} <= {each.name for each in survey.state.fixes}
        and (is_listed or not tree.has_record)
        and tree.sizes_under(backup_folder(tree)) == (stored or None)
        and all(tree.sizes_under(name_of(path)) is None for path in removed.folders)
    )


def _lists_removed_files(survey: Survey) -> bool:
    return old_journal_name(survey.tree) in survey.record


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
    """Whether the selection, the user's fixes in it, or what a plain `apply` selects support it."""
    selected = list(selection.fixes.values())
    choices = [[fix for fix in selected if fix.origin != BUILTIN], selected]
    with suppress(RaypatchError):  # `hook status` reports a damaged hook
        choices.append(list(selection_for(Flags(), survey).fixes.values()))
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
