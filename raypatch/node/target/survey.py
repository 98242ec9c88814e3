"""Observe a Ray: what each file holds, and what it held when it was stock."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, TypeVar

from raypatch.errors import ModifiedError, PatchError, UnsupportedError
from raypatch.node.catalog.model import pairs_by_path
from raypatch.node.catalog.pairs import combined_edits
from raypatch.node.diffs.model import invert, splice, split_lines
from raypatch.node.files.documents import NewerFormatError
from raypatch.node.files.names import name_of, path_of
from raypatch.node.files.reading import digest
from raypatch.node.target import skypilot
from raypatch.node.target.locate import STATE_FILE, Tree, release_of
from raypatch.node.target.record import Record, parse_record
from raypatch.node.target.removed import old_journal_name, parse_old_journal
from raypatch.node.target.state import NO_STATE, State, parse_state

STOCK, PATCHED, OUTDATED = "stock", "patched", "outdated"
SKYPILOT, MODIFIED = "skypilot", "modified"
T = TypeVar("T")


class Seen(NamedTuple):
    """One file. As everywhere, a hash or content of None means that there is no such file."""

    path: str
    state: str
    content: bytes | None
    content_hash: str | None
    stock_hash: str | None
    backup_hash: str | None
    stock_bytes: bytes | None
    """The stock content, if it could be proven by its hash."""

    @property
    def stock_is_lost(self) -> bool:
        return self.stock_hash is not None and self.stock_bytes is None

    @property
    def lacks_backup(self) -> bool:
        """It is patched, and only reversing the diffs can recover its stock content."""
        return self.state in (PATCHED, OUTDATED) and self.backup_hash != self.stock_hash


class Survey:
    """Reads each file once, when it is first asked for. Make a new one after any change."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.contents: dict[str, bytes | None] = {}
        """Of each name that was read."""
        self.release = release_of(tree)
        self.record_name = f"{tree.info}/RECORD"
        self.state_name = f"{tree.info}/{STATE_FILE}"
        record = self._read(self.record_name)
        if not record:
            raise UnsupportedError(
                f"{self.record_name} is missing or empty, so raypatch cannot tell original files "
                "from edited ones.",
                "Reinstall Ray, in a way that keeps that file.",
            )
        self.record = parse_record(record)
        self.state = self._read_state()
        self.removed = self.state.removed
        if self.state_name not in self.record:
            # RECORD is unpatched, and may belong to a newer install, so it goes before the state.
            for path, file in self.state.files.items():
                listed = self.record.digest(name_of(path))
                self.state.files[path] = file._replace(stock=listed, rows={})
        self._applied = pairs_by_path(self.state.fixes)
        self._seen: dict[str, Seen] = {}

    def is_current(self) -> bool:
        """Whether every file that it has read still has the same content."""
        return all(self.tree.read(name) == data for name, data in self.contents.items())

    def backup_name(self, path: str) -> str:
        return f"{name_of(path)}-v{self.release}.orig"

    def stock_hash(self, path: str) -> str | None:
        known = self.state.files.get(path)
        if known:
            return known.stock
        row = self.removed.rows.get(name_of(path))
        return row.digest if row else self.record.digest(name_of(path))

    @cached_property
    def installers_list(self) -> Record:
        """conda changes Ray's libraries after RECORD is written, so there its own list counts."""
        data = self.tree.conda_list()
        return Record(data) if data else self.record

    @cached_property
    def stock_hashes(self) -> dict[str, str]:
        return {path: self.stock_hash(path) or "" for path in self.stock_paths()}

    def stock_paths(self) -> list[str]:
        listed = filter(None, map(path_of, self.record.names()))
        paths = {*listed, *self.state.files}
        return sorted(p for p in paths if not p.endswith(".orig") and self.stock_hash(p))

    def stock(self, path: str) -> bytes | None:
        seen = self.file(path)
        if seen.stock_is_lost:
            raise self.lost(seen)
        return seen.stock_bytes

    def offer_stock(self, path: str, content: bytes | None) -> bool:
        """Take this for a file's stock content, if it has the stock hash."""
        is_stock = digest(content) == self.stock_hash(path)
        if is_stock:
            self._seen[path] = self.file(path)._replace(stock_bytes=content)
        return is_stock

    def file(self, path: str) -> Seen:
        if path not in self._seen:
            self._seen[path] = self._observe(path)
        return self._seen[path]

    def files(self, paths: Iterable[str]) -> list[Seen]:
        """These paths, the files in the state, and any files that SkyPilot has patched."""
        theirs = [seen for seen in map(self.file, skypilot.CONTENTS) if seen.stock_hash]
        marked = [seen.path for seen in theirs if seen.state == SKYPILOT]
        marked += [s.path for s in theirs if s.state == STOCK and s.backup_hash == s.stock_hash]
        return [self.file(path) for path in sorted({*paths, *self.state.files, *marked})]

    def lost(self, seen: Seen) -> ModifiedError:
        what = {MODIFIED: "was edited by hand", SKYPILOT: "was patched by SkyPilot"}
        backup = "its backup is damaged" if seen.backup_hash else "it has no backup"
        return ModifiedError(
            f"{name_of(seen.path)} {what.get(seen.state, 'is patched')}, and {backup}, "
            "so the original file cannot be restored, even with --force.",
            "`capture` makes a fix of a hand edit. Otherwise copy what you want to keep. "
            + self.tree.reinstall_hint(),
        )

    def _read(self, name: str) -> bytes | None:
        self.contents[name] = self.tree.read(name)
        return self.contents[name]

    def _read_state(self) -> State:
        state = self._parsed(self.state_name, parse_state)
        if state is None and self.state_name in self.record:
            raise self._unusable(self.state_name, "is missing, though this Ray was patched")
        state = state or NO_STATE
        journal = old_journal_name(self.tree)
        if (removed := self._parsed(journal, parse_old_journal)) and not state.removed.fixes:
            state = state._replace(removed=removed)
        removes = any(each.fix.removes for each in state.fixes)
        if removes and not (state.pending or state.removed.fixes):
            raise self._unusable(journal, "is missing, though a folder was removed")
        return state

    def _parsed(self, name: str, parse: Callable[[bytes], T]) -> T | None:
        try:
            data = self._read(name)
            return None if data is None else parse(data)
        except NewerFormatError as error:
            raise ModifiedError(f"{name} is too new: {error}.", "Upgrade raypatch.") from error
        except ValueError as error:
            raise self._unusable(name, f"is damaged: {error}") from error

    def _unusable(self, name: str, problem: str) -> ModifiedError:
        hint = f"Delete that file if it is there. {self.tree.reinstall_hint()}"
        return ModifiedError(f"{name} {problem}.", hint)

    def _observe(self, path: str) -> Seen:
        content = self._read(name_of(path))
        backup = self._read(self.backup_name(path))
        found, stock, backup_digest = digest(content), self.stock_hash(path), digest(backup)
        state = self._classify(path, found, stock)
        if state == STOCK or stock is None:
            original = content if stock else None
        elif backup_digest == stock:
            original = backup
        else:
            original = self._undo(path, content, stock) or self._editors_backup(path, stock)
            original = b"" if stock == digest(b"") else original
        return Seen(path, state, content, found, stock, backup_digest, original)

    def _classify(self, path: str, found: str | None, stock: str | None) -> str:
        known = self.state.files.get(path)
        if found == stock:
            return STOCK
        if known and found == known.result:
            return PATCHED
        if known and found in known.earlier:
            return OUTDATED
        return SKYPILOT if found and found == skypilot.CONTENTS.get(path) else MODIFIED

    def _editors_backup(self, path: str, stock: str) -> bytes | None:
        """`patch` and `sed -i.orig` leave the file as it was, under this name."""
        with suppress(OSError, PatchError):
            content = self._read(name_of(path) + ".orig")
            return content if digest(content) == stock else None
        return None

    def _undo(self, path: str, content: bytes | None, stock: str) -> bytes | None:
        """With no valid backup, reverse the recorded edits, and verify the result by its hash."""
        try:
            edits = combined_edits(self._applied[path]) if path in self._applied else []
        except PatchError:
            return None
        undone = splice(split_lines(content), invert(edits))
        return undone if digest(undone) == stock else None
