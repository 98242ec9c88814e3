"""Order the writes of a change so that a crash at any point is recoverable."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping

from raypatch.node.catalog.model import Contents
from raypatch.node.change import folder_steps
from raypatch.node.change.bookkeeping import Bookkeeping, plan_bookkeeping
from raypatch.node.change.plan import Plan
from raypatch.node.files.names import name_of
from raypatch.node.files.staging import Attributes, attributes_of
from raypatch.node.files.transaction import Phases, Put, Remove, Step, Touch
from raypatch.node.target.bytecode import CACHE, find_bytecode, level_for
from raypatch.node.target.locate import Install
from raypatch.node.target.record import Record
from raypatch.node.target.removed import old_journal_name
from raypatch.node.target.survey import MODIFIED, STOCK, Seen, Survey

_SECOND = 10**9


def saved_edits(install: Install, plan: Plan) -> dict[str, bytes]:
    """The hand edits that the plan replaces, by the path to save each at."""
    edited = (seen for seen, _, in_place in plan.targets if seen.state == MODIFIED and not in_place)
    return {
        install.saved_path(name_of(seen.path), seen.content_hash): seen.content
        for seen in edited
        if seen.content is not None and seen.content_hash
    }


class PhaseBuilder:
    def __init__(self, install: Install, survey: Survey, plan: Plan, contents: Contents) -> None:
        self._install, self._survey, self._plan, self._contents = install, survey, plan, contents
        model = survey.record_name if install.has_record else install.metadata_name
        self._ours = attributes_of(install.path(model))
        seen = [target.seen for target in plan.targets]
        self._changing = [file for file in seen if contents[file.path] != file.content]
        self._now = time.time_ns()

    def phases(self, stamp: Mapping[str, object] | None, changed_at: float) -> Phases:
        install, survey, contents = self._install, self._survey, self._contents
        # After a crash, files that already have the right content may still need their bytecode.
        owed = {path: file.bytecode for path, file in survey.state.files.items() if file.bytecode}
        # A hand edit that is adopted or undone does not change now, yet its bytecode is as old.
        edited = [seen.path for seen, _, _ in self._plan.targets if self._was_edited(seen)]
        stale = find_bytecode(install, {*owed, *edited, *(seen.path for seen in self._changing)})
        bytecode = {path: {**owed.get(path, {}), **found} for path, found in stale.items()}
        books = plan_bookkeeping(survey, self._plan, contents, bytecode, stamp, changed_at)
        written = [seen for seen in self._changing if contents[seen.path] is not None]
        puts = {seen.path: self._put(seen) for seen in written}
        new = {seen.path for seen in self._changing if seen.content is None}
        lost = [seen for seen, _, _ in self._plan.targets if seen.lacks_backup]
        restored = [path for path, data in books.backups.items() if data is None]
        spare = [install.path(survey.backup_name(path)) for path in restored]
        announce, conclude = self._bookkeeping(books)
        return [
            # Lost backups first, since the journal replaces the diffs that they are rebuilt from.
            [self._backup(s.path, s.stock_bytes) for s in lost if s.stock_bytes is not None],
            # The journal, then RECORD. From here, status can explain any mix of old and new
            # files, and an uninstall takes all that we add.
            *announce,
            [Remove(install.path(old_journal_name(install)))],  # the state has it now
            # A folder comes back before the code that uses it.
            *folder_steps.returning(install, self._plan.removal),
            # All that the next phase relies on, and none of it changes what Ray does: saved
            # edits, backups, new files that others may import, and no bytecode to go stale.
            [
                *(Put(*item, self._ours) for item in saved_edits(install, self._plan).items()),
                *(self._backup(p, data) for p, data in books.backups.items() if data is not None),
                *self._dated(put for path, put in puts.items() if path in new),
                *(Remove(install.path(name)) for found in stale.values() for name in found),
            ],
            # Ray's code changes, file by file.
            self._dated(put for path, put in puts.items() if path not in new),
            # What nothing needs any more: the deleted files, and the backups of restored ones.
            [*self._rebuilt(bytecode, puts), *map(Remove, spare), *self._removals()],
            # A folder leaves once no code uses it.
            *folder_steps.leaving(install, self._plan.removal),
            # RECORD before the state, which is the only record of what is stock until then.
            *conclude,
        ]

    def _was_edited(self, seen: Seen) -> bool:
        known = self._survey.state.files.get(seen.path)
        return seen.content_hash != (known.result if known else seen.stock_hash)

    def _dated(self, steps: Iterable[Step]) -> list[Step]:
        """If we die midway, `status` takes the .dist-info's time for that of the last change."""
        touch = Touch(self._install.path(self._install.info))
        return [each for step in steps for each in (touch, step)]

    def _bookkeeping(self, books: Bookkeeping) -> tuple[Phases, Phases]:
        survey = self._survey
        state, record = map(self._install.path, (survey.state_name, survey.record_name))
        announce: list[list[Step]] = [[Put(state, books.journal, self._ours)]]
        final = books.state_bytes
        conclude: list[list[Step]] = [[Put(state, final, self._ours) if final else Remove(state)]]
        if not self._install.has_record:
            return announce, conclude

        def listing_state(rows: Record) -> list[Step]:
            first = b"" if survey.state_name in rows else self._install.journal_row
            return [Put(record, first + rows.data, self._ours)]

        # RECORD must list the state file whenever that exists, or an uninstall would leave it.
        if survey.state_name not in survey.record:
            announce.insert(0, listing_state(survey.record))
        if not books.interim.names() <= survey.record.names():
            announce.append(listing_state(books.interim))
        # RECORD's time is that of the last change, so it is rewritten even if it is right already.
        conclude.insert(0, listing_state(books.record))
        if not final:
            conclude.append([Put(record, books.record.data, self._ours)])
        return announce, conclude

    def _put(self, seen: Seen) -> Put:
        path = self._install.path(name_of(seen.path))
        content = self._contents[seen.path] or b""
        before = _mtime(path) or 0
        # Bytecode that we cannot find, as under PYTHONPYCACHEPREFIX, goes by whole seconds. So
        # new content gets a new second, and stock content gets the stock time back.
        mtime = self._stock_mtime(seen) if content == seen.stock_bytes else None
        if mtime is None or mtime // _SECOND == before // _SECOND:
            mtime = max(self._now, before + _SECOND)
        return Put(path, content, self._like(seen), mtime)

    def _backup(self, path: str, data: bytes) -> Put:
        seen = self._survey.file(path)
        name = self._survey.backup_name(path)
        is_replaced = seen.content == data != self._contents[path]
        twin = self._install.path(name_of(path)) if is_replaced else ""
        return Put(self._install.path(name), data, self._like(seen), self._stock_mtime(seen), twin)

    def _stock_mtime(self, seen: Seen) -> int | None:
        name = name_of(seen.path) if seen.state == STOCK else self._survey.backup_name(seen.path)
        return _mtime(self._install.path(name))

    def _like(self, seen: Seen) -> Attributes:
        if seen.content is not None:
            return attributes_of(self._install.path(name_of(seen.path)))
        if seen.backup_hash is not None:
            return attributes_of(self._install.path(self._survey.backup_name(seen.path)))
        return self._ours

    def _rebuilt(
        self, bytecode: Mapping[str, dict[str, int]], puts: Mapping[str, Put]
    ) -> list[Put]:
        """A read-only image would otherwise compile these files in every worker."""
        interpreter = self._install.interpreter
        jobs = {}
        for path, found in bytecode.items():
            content, source = self._contents[path], self._install.path(name_of(path))
            mtime = (puts[path].mtime if path in puts else _mtime(source)) or 0
            for name, flags in found.items():
                level = level_for(name, interpreter.tag)
                if content is not None and level is not None:
                    jobs[name, path] = (content, source, level, flags, mtime // _SECOND)
        return [
            Put(self._install.path(name), outcome, self._pyc_like(name, path))
            for (name, path), outcome in zip(jobs, interpreter.compile(list(jobs.values())))
            if isinstance(outcome, bytes)
        ]

    def _pyc_like(self, name: str, path: str) -> Attributes:
        pyc = self._install.path(name)
        if os.path.lexists(pyc) and os.geteuid() in (0, os.lstat(pyc).st_uid):
            return attributes_of(pyc)
        like = self._like(self._survey.file(path))
        return like._replace(mode=like.mode & 0o666)

    def _removals(self) -> list[Step]:
        """Files that go, then the folders that they leave empty, the deepest first."""
        names = [name_of(path) for path, content in self._contents.items() if content is None]
        folders: set[str] = set()
        for name in names:
            while "/" in (name := os.path.dirname(name)):
                folders.update((name, f"{name}/{CACHE}"))
        path = self._install.path
        emptied = [Remove(path(name)) for name in sorted(folders, reverse=True)]
        return [*self._dated(Remove(path(name)) for name in names), *emptied]


def _mtime(path: str) -> int | None:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else None
