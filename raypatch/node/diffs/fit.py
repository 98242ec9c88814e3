"""Fit hunks to a file at given lines. Context must match whole.

The one allowance is for a diff that an editor has saved: its lines may have lost their
trailing spaces, and may have the other kind of line end.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from raypatch.node.diffs.model import Edit, Hunk, collide


def fit_in_place(hunks: Sequence[Hunk], lines: Sequence[bytes]) -> list[Edit] | None:
    """The edits, if every hunk fits at the very line that it states."""
    if not all(matches(hunk.old, lines, hunk.start, same_once_saved) for hunk in hunks):
        return None
    edits = [edit for hunk in hunks for edit in edits_at(hunk, lines, hunk.start)]
    return None if any(map(collide, edits, edits[1:])) else edits


def matches(
    old: Sequence[bytes], lines: Sequence[bytes], start: int, same: Callable[[bytes, bytes], bool]
) -> bool:
    end = start + len(old)
    if start < 0 or end > len(lines):
        return False
    return old == lines[start:end] or all(map(same, old, lines[start:end]))


def same_once_saved(stated: bytes, actual: bytes) -> bool:
    if stated.endswith(b"\n") != actual.endswith(b"\n"):
        return False
    return stated.rstrip(b"\r\n") in (actual.rstrip(b"\r\n"), actual.rstrip())


def edits_at(hunk: Hunk, lines: Sequence[bytes], start: int) -> list[Edit]:
    """The hunk's edits, with the file's own old lines and its kind of line end."""
    stated, edits = hunk.old, hunk._replace(start=start).edits()
    if stated == lines[start : start + len(stated)]:
        return edits
    ending, wanted = _line_end(stated), _line_end(lines[start : start + len(stated)])
    return [
        Edit(
            edit.start,
            tuple(lines[edit.start : edit.end]),
            tuple(line.replace(ending, wanted) for line in edit.new),
        )
        for edit in edits
    ]


def _line_end(lines: Sequence[bytes]) -> bytes:
    return b"\r\n" if any(line.endswith(b"\r\n") for line in lines) else b"\n"
