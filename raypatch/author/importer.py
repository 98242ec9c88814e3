"""`import`: a fix from someone's diff."""

from __future__ import annotations

import email.parser
import email.policy
import os
import re
from collections.abc import Sequence

from raypatch.author.build import build_fix
from raypatch.author.moving import Conflict, Moved, move_hunks
from raypatch.author.paths import PathMapper
from raypatch.author.store import Saved, known_fixes, save_fix
from raypatch.diffs.unified import FileDiff, parse_unified
from raypatch.errors import PatchError, UsageError
from raypatch.fixes.model import USER, Fix
from raypatch.hints import NamedTuple
from raypatch.install.survey import Survey
from raypatch.reading import as_utf8


class Imported(NamedTuple):
    saved: Saved | None
    """None if this Ray has the change already."""
    left_out: tuple[str, ...]


class ConflictError(PatchError):
    def __init__(self, message: str, hint: str, conflicts: Sequence[Conflict]) -> None:
        super().__init__(message, hint)
        self.conflicts = conflicts


class _Change(NamedTuple):
    """One file's diff, with its names mapped."""

    source: str
    old: str | None
    new: str | None
    diff: FileDiff

    def reversed(self) -> _Change:
        hunks = tuple(hunk.reversed() for hunk in self.diff.hunks)
        return _Change(self.source, self.new, self.old, self.diff._replace(hunks=hunks))


def import_diffs(
    sources: Sequence[tuple[str, bytes]], template: Fix, folder: str, survey: Survey, force: bool
) -> Imported:
    """`sources` are the names and contents of diffs, which apply one after the other."""
    changes, left_out = _mapped(sources, survey)
    if not changes:
        raise PatchError(
            f"{sources[0][0]}:1: Ray's wheel has none of its files: {', '.join(left_out)}.",
            "There is nothing to backport.",
        )
    try:
        contents = _applied(changes, survey)
    except ConflictError:
        # When commits build on each other, only taking them all out shows that they are in.
        if not _can_be_taken_out(changes, survey):
            raise
        contents = {}
    try:
        fix = build_fix(template, contents, survey)
    except PatchError as error:
        raise PatchError(f"{sources[0][0]}: {error.message}", error.hint) from error
    if not fix.pairs:
        return Imported(None, left_out)
    _check_name_is_free(fix, folder, force)
    return Imported(save_fix(folder, fix, survey), left_out)


def default_reason(source: str, data: bytes) -> str:
    """A mail's subject, or else where the diff came from."""
    subject = ""
    try:
        text = as_utf8(data)
        if text.startswith(b"From "):
            parser = email.parser.BytesHeaderParser(policy=email.policy.default)
            subject = str(parser.parsebytes(text[:8192]).get("Subject", ""))
    except ValueError:
        pass  # the diff parser will say what is wrong with it
    subject = re.sub(r"^\[PATCH[^]]*\]", "", subject).strip()
    reason = subject or f"Imported from {os.path.basename(source)}"
    return "".join(char if char.isprintable() else " " for char in reason)


def _mapped(
    sources: Sequence[tuple[str, bytes]], survey: Survey
) -> tuple[list[_Change], tuple[str, ...]]:
    mapper = PathMapper(survey.stock_paths())
    changes, left_out = [], []
    for source, data in sources:
        for diff in parse_unified(data, source):
            name = re.sub("^[ab]/", "", diff.new or diff.old or "")
            try:
                old, new = _sides(diff, mapper, survey)
            except ValueError as error:
                raise PatchError(
                    f"{source}:{diff.at}: {name} cannot be imported: {error}.",
                    "If the fix is whole without that file, take its part out of the diff.",
                ) from error
            if old or new:
                changes.append(_Change(source, old, new, diff))
                mapper.add(new or old or "")
            else:
                left_out.append(name)
    return changes, tuple(dict.fromkeys(left_out))


def _sides(diff: FileDiff, mapper: PathMapper, survey: Survey) -> tuple[str | None, str | None]:
    def fits(path: str) -> bool:
        stock = survey.file(path).original
        return not move_hunks(path, stock, diff.hunks, creates=False, deletes=False).conflicts

    if not diff.move:
        path = mapper.resolve(diff, fits)
        return diff.old and path, diff.new and path
    old = mapper.resolve(diff._replace(new=None), fits)
    new = mapper.resolve(diff._replace(old=None), fits)
    if old is None and new is not None:
        raise ValueError("it is moved in from a file that Ray's wheel lacks")
    return (None, None) if new is None and diff.move == "copy" else (old, new)


def _applied(changes: Sequence[_Change], survey: Survey) -> dict[str, bytes | None]:
    contents: dict[str, bytes | None] = {}
    for change in changes:
        path = change.new or change.old or ""
        content, conflicts = _apply(change, contents, survey)
        if conflicts:
            at = max(conflicts[0].at, change.diff.at)
            raise ConflictError(
                f"{change.source}:{at}: in Ray {survey.release}, {conflicts[0].summary}.",
                "If the diff is whole, make the change by hand with `raypatch edit`.",
                conflicts,
            )
        if change.old and change.old != path and change.diff.move == "rename":
            contents[change.old] = None
        contents[path] = content
    return contents


def _apply(change: _Change, contents: dict[str, bytes | None], survey: Survey) -> Moved:
    def current(path: str) -> bytes | None:
        return contents[path] if path in contents else survey.stock(path)

    _, old, new, diff = change
    path = new or old or ""
    base = current(path)
    if old and new and old != new:
        if diff.move == "copy" and old in contents:
            return Moved(base, [Conflict(old, "it is both changed and copied")])
        if base is None:
            base = current(old)
        elif current(old) is not None:
            return Moved(base, [Conflict(path, f"ray/{old} is to be moved here, but it exists")])
    deletes = new is None and not diff.move
    moved = move_hunks(path, base, diff.hunks, creates=old is None, deletes=deletes)
    # A file that is renamed to a test or a doc leaves the wheel, whatever becomes of it there.
    return Moved(None, []) if new is None and diff.move else moved


def _can_be_taken_out(changes: Sequence[_Change], survey: Survey) -> bool:
    contents: dict[str, bytes | None] = {}
    for change in map(_Change.reversed, reversed(changes)):
        path = change.new or change.old or ""
        before = contents[path] if path in contents else survey.stock(path)
        contents[path], conflicts = _apply(change, contents, survey)
        if conflicts or contents[path] == before:
            return False
    # Each hunk must have come out, not merely have been absent: so they all go back in.
    for change in changes:
        contents[change.new or change.old or ""] = _apply(change, contents, survey).content
    return all(content == survey.stock(path) for path, content in contents.items())


def _check_name_is_free(fix: Fix, folder: str, force: bool) -> None:
    results = {(pair.path, pair.result) for pair in fix.pairs}
    for other in known_fixes(folder).versions.get(fix.name, []):
        taken = other.origin == USER and other.release == fix.release
        if taken and not force and results != {(p.path, p.result) for p in other.pairs}:
            raise UsageError(
                f"{folder} already has a different fix named {fix.name} for Ray {fix.release}.",
                "Choose another --name, or add --force to replace it.",
            )
