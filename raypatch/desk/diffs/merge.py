"""Merge two changes to one base file, and mark where they conflict, as `git merge-file` does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from raypatch.desk.diffs.compare import compare
from raypatch.node.diffs.model import Edit, splice, split_lines

_MARKER = re.compile(rb"(<{7}|\|{7}|>{7})(\s|$)")


def merge(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, list[int]]:
    """`ours` with the change from `base` to `theirs`, and the line of each conflict in that."""
    lines, our_lines = split_lines(base), split_lines(ours)
    edits, conflicts, shift, growth = [], [], 0, 0
    regions = _regions(compare(lines, our_lines), compare(lines, split_lines(theirs)))
    for start, end, our_edits, their_edits in regions:
        old = lines[start:end]
        now, wanted = (
            split_lines(splice(old, (edit._replace(start=edit.start - start) for edit in side)))
            for side in (our_edits, their_edits)
        )
        if their_edits and now != wanted:
            new = marked(now, old, wanted) if our_edits else wanted
            edits.append(Edit(start + shift, tuple(now), tuple(new)))
            if our_edits:
                conflicts.append(start + shift + growth + 1)
            growth += len(new) - len(now)
        shift += len(now) - len(old)
    return splice(our_lines, edits), conflicts


def marked(now: Sequence[bytes], old: Sequence[bytes], new: Sequence[bytes]) -> list[bytes]:
    """A conflict: what Ray has now, and the change from `old` to `new` that was meant for it."""
    lines = [b"<<<<<<< this Ray\n", *now, b"||||||| before the change\n", *old]
    lines += [b"=======\n", *new, b">>>>>>> after the change\n"]
    return [line if line.endswith(b"\n") else line + b"\n" for line in lines]


def marker_lines(content: bytes | None, stock: bytes | None) -> list[int]:
    """The lines that hold a conflict marker, unless the stock file has such a line too."""
    own = set(split_lines(stock))
    lines = enumerate(split_lines(content), 1)
    return [number for number, line in lines if _MARKER.match(line) and line not in own]


def _regions(
    ours: list[Edit], theirs: list[Edit]
) -> Iterator[tuple[int, int, list[Edit], list[Edit]]]:
    """Spans of the base, each with both sides' edits in it. Edits that touch share a span."""
    tagged = sorted([*((edit, 0) for edit in ours), *((edit, 1) for edit in theirs)])
    at = 0
    while at < len(tagged):
        start = end = tagged[at][0].start
        sides: tuple[list[Edit], list[Edit]] = ([], [])
        while at < len(tagged) and tagged[at][0].start <= end:
            edit, side = tagged[at]
            sides[side].append(edit)
            end, at = max(end, edit.end), at + 1
        yield start, end, *sides
