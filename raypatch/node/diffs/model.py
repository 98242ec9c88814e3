"""Hunks, as a diff states them, and edits, as they fall on one exact file."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

_OPPOSITE = {b"+": b"-", b"-": b"+", b" ": b" "}


def split_lines(data: bytes | None) -> list[bytes]:
    """Lines with their ends. As for diff, only LF ends a line; an absent file has none."""
    return io.BytesIO(data or b"").readlines()


class Edit(NamedTuple):
    """Replace the lines `old`, which begin at the zero-based line `start`, with `new`."""

    start: int
    old: tuple[bytes, ...]
    new: tuple[bytes, ...]

    @property
    def end(self) -> int:
        return self.start + len(self.old)


class Hunk(NamedTuple):
    """Lines that each begin with " ", "-" or "+", for the zero-based line `start`."""

    start: int
    lines: tuple[bytes, ...]
    at: int = 0
    """Its line in the diff, for messages."""
    heading: bytes = b""
    """What follows its @@, where git names the class or function that it lies in."""
    lacking: tuple[int, int] = (0, 0)
    """How many old and new lines its header counts that it does not have."""
    is_closed: bool = False
    """The diff goes on after it, so it was not cut off."""

    @property
    def old(self) -> list[bytes]:
        return [line[1:] for line in self.lines if not line.startswith(b"+")]

    def reversed(self) -> Hunk:
        return self._replace(lines=tuple(_OPPOSITE[line[:1]] + line[1:] for line in self.lines))

    def edits(self) -> list[Edit]:
        edits = []
        position = self.start
        for is_context, group in groupby(self.lines, lambda line: line.startswith(b" ")):
            run = list(group)
            old = tuple(line[1:] for line in run if not line.startswith(b"+"))
            if not is_context:
                new = tuple(line[1:] for line in run if line.startswith(b"+"))
                edits.append(Edit(position, old, new))
            position += len(old)
        return edits


class FileDiff(NamedTuple):
    """What a diff does to one file. A name is None on the side where the file is absent."""

    old: str | None
    new: str | None
    at: int
    hunks: tuple[Hunk, ...] = ()
    move: str = ""
    """"rename" or "copy" where git says so. Other diffs' two names mean one file."""
    obstacle: str = ""
    """Why no pair can express this change, if none can."""
    absent: str | None = None
    """What the diff calls the file on the side that lacks it, which shows what is a prefix."""
    blobs: tuple[str, str] = ("", "")
    """From git's index line, the start of its hash of the old file and of the new."""
    hides_absence: bool = False
    """It shows an absent file as an empty one, as `diff -N` does in the normal form."""


def edits_of(hunks: Iterable[Hunk]) -> list[Edit]:
    return [edit for hunk in hunks for edit in hunk.edits()]


def context_of(hunks: Iterable[Hunk]) -> dict[int, bytes]:
    """The lines of the old file that the hunks show, by position."""
    return {at: line for hunk in hunks for at, line in enumerate(hunk.old, hunk.start)}


def splice(lines: Sequence[bytes], edits: Iterable[Edit]) -> bytes:
    """The file after `edits`, which are in order and apart."""
    pieces: list[bytes] = []
    position = 0
    for edit in edits:
        pieces += lines[position : edit.start]
        pieces += edit.new
        position = edit.end
    pieces += lines[position:]
    return b"".join(pieces)


def invert(edits: Iterable[Edit]) -> list[Edit]:
    """The edits that lead from the new file back to the old one."""
    inverse = []
    shift = 0
    for edit in edits:
        inverse.append(Edit(edit.start + shift, edit.new, edit.old))
        shift += len(edit.new) - len(edit.old)
    return inverse


def collide(first: Edit, second: Edit) -> bool:
    """Whether two edits, `first` sorted before `second`, leave no one right result."""
    inserted_at_one_place = first.start == second.end
    joins_two_lines = bool(first.new and second.new) and not first.new[-1].endswith(b"\n")
    return second.start < first.end or inserted_at_one_place or joins_two_lines
