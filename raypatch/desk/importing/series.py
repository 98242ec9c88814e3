"""Make a series of changes to Ray's files, in memory, in the one order that they can have."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.diffs.move import Conflict, Moved, merge_file, move_hunks
from raypatch.desk.diffs.place import place, undoing
from raypatch.errors import PatchError
from raypatch.node.catalog.model import Stock
from raypatch.node.diffs.fit import fit_in_place
from raypatch.node.diffs.lines import diff_error
from raypatch.node.diffs.model import FileDiff, Hunk, splice, split_lines
from raypatch.node.diffs.render import CONTEXT
from raypatch.node.diffs.unified import with_blank_context
from raypatch.node.files.names import name_of


class FileChange(NamedTuple):
    """One file's diff, with its names mapped to paths under Ray."""

    source: str
    old: str | None
    new: str | None
    diff: FileDiff

    @property
    def path(self) -> str:
        return self.new or self.old or ""

    def reversed(self) -> FileChange:
        diff = self.diff
        diff = diff._replace(hunks=tuple(undoing(diff.hunks)), blobs=diff.blobs[::-1])
        return FileChange(self.source, self.new, self.old, diff)


class Files:
    """Ray's files, as the changes so far have left them."""

    def __init__(self, stock: Stock, *, is_base: bool = False) -> None:
        """`is_base` is the user's word that the changes were made for these files."""
        self.stock, self._is_base = stock, is_base
        self.changed: dict[str, bytes | None] = {}
        self.origins: dict[str, str] = {}
        """For a file that was renamed or copied, the stock file that it came from."""
        self.conflicts: list[Conflict] = []
        self.present: list[str] = []
        """The path of each hunk that was in already."""
        self.warnings: list[str] = []

    def get(self, path: str) -> bytes | None:
        return self.changed[path] if path in self.changed else self.stock(path)

    def apply_all(self, changes: Sequence[FileChange]) -> Files:
        for change in changes:
            self.apply(change)
        return self

    def apply(self, change: FileChange) -> Moved:
        moved = self._moved(change)
        return self._note(change.path, moved)

    def apply_what_fits(self, change: FileChange) -> FileChange | None:
        """Gives the rest, if there is any.

        Another commit may have changed a hunk's outer context. As in a merge, that does not matter
        if the lines next to the change are the same, and they must then match in just one place.
        """
        if self._apply_if_it_fits(change):
            return None
        if change.old != change.new:
            return change

        def part(*hunks: Hunk) -> FileChange:
            return change._replace(diff=change.diff._replace(hunks=hunks, blobs=("", "")))

        rest: list[Hunk] = []
        for hunk in reversed(change.diff.hunks):  # so that the earlier ones stay at their lines
            if not any(self._apply_if_it_fits(part(h)) for h in (hunk, _with_least_context(hunk))):
                rest.insert(0, hunk)
        return part(*rest) if rest else None

    def merge_from(self, base: Files) -> Files:
        """Make the changes that were made to `base`, by a three-way merge of each file."""
        renamed = {old for old in base.origins.values() if base.get(old) is None}
        for path, new in base.changed.items():
            origin = base.origins.get(path, path)
            ours = self.stock(path if self.stock(path) is not None else origin)
            old = ours if path in renamed else base.stock(origin)
            self._note(path, merge_file(path, old, ours, new))
        self.warnings += base.warnings
        return self

    def _apply_if_it_fits(self, change: FileChange) -> bool:
        with suppress(PatchError):
            tried = Files(self.get, is_base=self._is_base).apply(change)
            if not (tried.conflicts or tried.present):
                self.apply(change)
                return True
        return False

    def _note(self, path: str, moved: Moved) -> Moved:
        self.changed[path] = moved.content
        self.conflicts += moved.conflicts
        self.present += [path] * moved.present
        return moved

    def _moved(self, change: FileChange) -> Moved:
        _, old, new, diff = change
        content = self.get(change.path)
        if old and new and old != new:
            if diff.move == "copy" and self.changed.get(old) is not None:
                problem = f"{name_of(old)} is both changed and copied"
                hint = "Write the diff again, with the copy as a new file."
                raise diff_error(change.source, diff.at, problem, hint)
            # svn deletes a file first, and then says where it went.
            source = self.stock(old) if self.get(old) is None else self.get(old)
            self.origins[new] = self.origins.get(old, old)
            if diff.move == "rename":
                self.changed[old] = None
            if content is not None and source is not None:  # this Ray has both files
                return merge_file(new, None, content, self._with_hunks(change, source).content)
            content = source if content is None else content
        if new is None and diff.move:  # it became a test or a doc, and so leaves the wheel
            return Moved(None, [])
        return self._with_hunks(change, content)

    def _with_hunks(self, change: FileChange, content: bytes | None) -> Moved:
        diff, where = change.diff, f"{change.source}:{change.diff.at}"
        is_old, is_new = (_has_hash(content, blob) for blob in diff.blobs)
        if is_new and not is_old:
            return Moved(content, [], max(len(diff.hunks), 1))
        if change.new is None and not diff.hunks and is_old:  # `git diff -D` leaves the lines out
            return Moved(None, [])
        lines = split_lines(content)
        hunks = _with_sound_counts(change, lines, is_old)
        is_base = is_old or (self._is_base and not diff.blobs[0])
        if not is_base and content and _fit_without_context(hunks, lines):
            is_base, blind = True, [hunk for hunk in hunks if hunk.start and not hunk.old]
            self.warnings += [
                f"{change.source}:{hunk.at}: this hunk has no context, so only its line number "
                f"placed it in {name_of(change.path)}. See that it is right with `diff`."
                for hunk in blind
            ]
        is_added = content is None and diff.hides_absence and not (hunks[0].old or hunks[0].start)
        creates, deletes = is_added or not change.old, not change.new
        moved = move_hunks(change.path, content, hunks, creates, deletes, is_base=is_base)
        if diff.hides_absence and moved.content == b"":
            problem = f"the diff does not say whether {name_of(change.path)} is emptied or deleted"
            raise diff_error(change.source, diff.at, problem, "Write it again with diff -ruN.")
        if is_old and not (moved.conflicts or _has_hash(moved.content, diff.blobs[1])):
            self.warnings.append(
                f"{where}: the result is not the one that git's index line names, "
                "so the diff was edited or damaged after git wrote it."
            )
        return moved


def in_order(changes: list[FileChange], stock: Stock, *, is_log: bool) -> list[FileChange]:
    """The oldest first. A log has the newest first, unless it was told otherwise."""
    last: dict[str | None, FileChange] = {}
    links, repeated = set(), None
    for change in changes:
        if earlier := last.get(change.old) or last.get(change.new):
            repeated = repeated or change
            links.add(_leads_to(earlier, change) - _leads_to(change, earlier))
        last.update({path: change for path in (change.old, change.new) if path})
    if repeated is None or links - {0} == {1}:
        return changes
    if links - {0} != {-1}:  # the index lines do not tell, so see what each order gives
        given, turned = (Files(stock).apply_all(each) for each in (changes, changes[::-1]))
        is_clean, is_clean_turned = (not (f.conflicts or f.present) for f in (given, turned))
        if is_log:
            is_sure = is_clean and not is_clean_turned
        else:
            is_sure = is_clean or bool(given.conflicts) or not is_clean_turned
        if is_sure or given.changed == turned.changed:
            return changes
        is_log = is_log and bool(given.conflicts) and not turned.conflicts
    if is_log:
        return changes[::-1]
    raise diff_error(
        repeated.source,
        repeated.diff.at,
        f"{name_of(repeated.path)} is changed more than once, and the commits may be in the wrong "
        "order, with the newest first",
        "Give the oldest first, as `git log -p --reverse` and `git format-patch` do, "
        "or give one diff of them all.",
    )


def are_all_in(changes: Sequence[FileChange], stock: Stock) -> bool:
    """Where commits build on each other, one is seen to be in only once the next is taken out."""
    files = Files(stock)
    for change in reversed(changes):
        before = files.get(change.path)
        again = files.apply(change)
        if again.conflicts or again.content != before or files.apply(change.reversed()).conflicts:
            return False
    return True


def _with_least_context(hunk: Hunk) -> Hunk:
    """It gets no line number, so that it has to be searched for."""
    changed = [at for at, line in enumerate(hunk.lines) if not line.startswith(b" ")]
    return hunk._replace(start=-1, lines=hunk.lines[max(changed[0] - 1, 0) : changed[-1] + 2])


def _leads_to(first: FileChange, second: FileChange) -> bool:
    new, old = first.diff.blobs[1], second.diff.blobs[0]
    return bool(new and old) and (new.startswith(old) or old.startswith(new))


def _has_hash(content: bytes | None, blob: str) -> bool:
    """Whether git's hash of this content starts so. That of an absent file is all zeros."""
    if content is None or not blob:
        return bool(blob) and not blob.strip("0")
    data = b"blob %d\0%s" % (len(content), content)
    return any(kind(data).hexdigest().startswith(blob) for kind in (hashlib.sha1, hashlib.sha256))


def _fit_without_context(hunks: Sequence[Hunk], lines: list[bytes]) -> bool:
    """With no context, the lines that some hunks replace must vouch for the numbers of all."""
    if any(line.startswith(b" ") for hunk in hunks for line in hunk.lines):
        return False
    return any(hunk.old for hunk in hunks) and fit_in_place(hunks, lines) is not None


def _with_sound_counts(change: FileChange, lines: list[bytes], is_old: bool) -> list[Hunk]:
    """A hunk with fewer lines than it counts was miscounted or cut off. Only the first is taken."""
    hunks = list(change.diff.hunks)
    if is_old and any(any(hunk.lacking) for hunk in hunks):
        edits = fit_in_place(hunks, lines)
        if edits is not None and _has_hash(splice(lines, edits), change.diff.blobs[1]):
            return hunks
    for at, hunk in enumerate(hunks):
        old, new = hunk.lacking
        reading = _reading(hunk, lines, is_last=at == len(hunks) - 1) if old == new else None
        if reading is None:
            problem = "the hunk has fewer lines than its @@ header counts, so it may be cut short"
            raise diff_error(change.source, hunk.at, problem)
        hunks[at] = reading
    return hunks


def _reading(hunk: Hunk, lines: list[bytes], *, is_last: bool) -> Hunk | None:
    count = hunk.lacking[0]
    if count and hunk.is_closed and hunk.lines[-1].startswith(b" "):
        return hunk
    # Editors drop blank lines at the end, and a blank line after the diff may have been counted.
    padded, bare = with_blank_context(hunk, min(count, CONTEXT)), hunk
    while is_last and bare.lines[-1] in (b" \n", b" \r\n"):
        bare = bare._replace(lines=bare.lines[:-1])
    at_the_end = bare._replace(start=len(lines) - len(bare.old))
    ends_the_file = is_last and bare.old and fit_in_place([at_the_end], lines)
    if ends_the_file and not fit_in_place([padded], lines):
        return bare if place([padded], lines).misfits else padded
    if count and (count > CONTEXT or place([padded], lines).misfits):
        return None
    return padded
