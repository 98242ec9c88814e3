"""Search a changed file for the place of each hunk. There is no fuzz."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from raypatch.node.diffs.fit import LineIndex, edits_at, fit_in_place, matches, same_once_saved
from raypatch.node.diffs.model import Edit, Hunk, collide

_DEFINITION = rb"(?:class|def|async def) \w+"


class Misfit(NamedTuple):
    hunk: Hunk
    reason: str


class Placement(NamedTuple):
    edits: list[Edit]
    misfits: list[Misfit]
    present: int = 0
    """How many hunks were in the file already."""


def place(hunks: Sequence[Hunk], lines: Sequence[bytes], *, trust_lines: bool = True) -> Placement:
    """Leave the hunks where they all fit as stated. Else move each to its one matching place.

    Without `trust_lines`, a hunk that matches in two places is a misfit even if one is as stated.
    """
    edits = _as_stated(hunks, lines) if trust_lines else None
    if edits is not None:
        return Placement(edits, [])
    is_the_result = _as_stated(undoing(hunks), lines) is not None
    index, definitions = LineIndex(lines), _definitions(lines)
    found, misfits, present = [], [], 0
    for hunk in hunks:
        starts, done = _find(hunk, lines, index)
        if len(starts) == 1 and not done and _strays(hunk, definitions, starts[0]):
            reason = f"matches only at line {starts[0] + 1}, not in what its @@ line names"
            misfits.append(Misfit(hunk, reason))
        elif len(starts) == 1 and not done:
            found += [(edit, hunk) for edit in edits_at(hunk, lines, starts[0])]
        elif done and not starts and (len(done) == 1 or is_the_result):
            present += 1
        else:
            misfits.append(Misfit(hunk, _why_not(hunk, starts, done)))
    return _in_order(found, misfits, len(lines))._replace(present=present)


def _as_stated(hunks: Sequence[Hunk], lines: Sequence[bytes]) -> list[Edit] | None:
    in_bounds = all(_keeps_to_its_end(hunk, lines, hunk.start) for hunk in hunks)
    return fit_in_place(hunks, lines) if in_bounds else None


def undoing(hunks: Sequence[Hunk]) -> list[Hunk]:
    """The hunks that lead back, at the lines of the new file."""
    undone, shift = [], 0
    for hunk in hunks:
        undone.append(hunk.reversed()._replace(start=hunk.start + shift))
        shift += len(undone[-1].old) - len(hunk.old)
    return undone


def _definitions(lines: Sequence[bytes]) -> dict[bytes, list[int]]:
    """The lines at which each class or function is defined. b"" has all at the top level."""
    found: dict[bytes, list[int]] = {b"": []}
    for at, line in enumerate(lines):
        if match := re.match(_DEFINITION, line.lstrip()):  # git may name a method, not indented
            found.setdefault(match[0], []).append(at)
            if line.startswith(match[0]):
                found[b""].append(at)
    return found


def _strays(hunk: Hunk, definitions: dict[bytes, list[int]], start: int) -> bool:
    """Whether the file has the class or function of the hunk's heading, and `start` is not in it.

    Code is often repeated. When the intended copy has been reworded, only its twin matches.
    """
    named = re.match(_DEFINITION, hunk.heading)
    if not named or any(re.match(_DEFINITION, line) for line in hunk.old):
        return False
    tops, own = definitions[b""], definitions.get(named[0], [])
    above = bisect_left(tops, start)
    if bisect_left(own, tops[above - 1] if above else 0) < bisect_left(own, start):
        return False
    return any(bisect_left(tops, at) < bisect_left(tops, at + 1) for at in own)


def _why_not(hunk: Hunk, starts: list[int], done: list[int]) -> str:
    if len(starts) > 1:
        return f"matches both at line {starts[0] + 1} and at line {starts[1] + 1}"
    if starts:
        return f"matches at line {starts[0] + 1}, but seems to be in already at line {done[0] + 1}"
    return "does not match" if hunk.old else "has no context, and may be for another version"


def _in_order(found: list[tuple[Edit, Hunk]], misfits: list[Misfit], length: int) -> Placement:
    """Hunks that were moved one by one may no longer go together."""
    placed: list[Edit] = []
    for edit, hunk in sorted(found):
        if placed and collide(placed[-1], edit):
            misfits.append(Misfit(hunk, "overlaps another hunk"))
        elif edit.new and not edit.new[-1].endswith(b"\n") and edit.end < length:
            misfits.append(Misfit(hunk, "ends the file, which now goes on"))
        else:
            placed.append(edit)
    return Placement(placed, misfits)


def _find(hunk: Hunk, lines: Sequence[bytes], index: LineIndex) -> tuple[list[int], list[int]]:
    """The first two lines at which the hunk could start, and at which it is in already."""
    undone = hunk.reversed()
    before, after = len(hunk.old), len(undone.old)
    marks = {line[:1] for line in hunk.lines}
    # A hunk that was made at an end of the file has context on one side only, and that matches
    # whether or not the hunk is in. So look at that end first, and only then elsewhere.
    for at_its_end in (True, False):
        starts = _search(hunk, lines, index, at_its_end)
        # Context alone, or new lines alone, are no proof that the change was made.
        provable = (at_its_end or b"+" in marks) if b" " in marks else undone.old == lines
        done = _search(undone, lines, index, at_its_end) if provable else []
        if len(starts) == len(done) == 1 and -before < starts[0] - done[0] < after:
            # Both readings are of the same lines. The one that explains more of them is right.
            return (starts, []) if before >= after else ([], done)
        if starts or done:
            return starts, done
    return [], []


def _search(hunk: Hunk, lines: Sequence[bytes], index: LineIndex, at_its_end: bool) -> list[int]:
    old = hunk.old
    if not old:
        return [] if lines else [0]
    ends = {0, len(lines) - len(old)}
    has_one_end = hunk.lines[0].startswith(b" ") != hunk.lines[-1].startswith(b" ")
    for same in (bytes.__eq__, same_once_saved):
        places = sorted(ends) if at_its_end and has_one_end else index.starts(old)
        starts = (at for at in places if not at_its_end or _keeps_to_its_end(hunk, lines, at))
        found = list(islice((at for at in starts if matches(old, lines, at, same)), 2))
        if found:
            return found
    return []


def _keeps_to_its_end(hunk: Hunk, lines: Sequence[bytes], start: int) -> bool:
    leading, trailing = hunk.lines[0].startswith(b" "), hunk.lines[-1].startswith(b" ")
    if leading and not trailing:
        return start + len(hunk.old) == len(lines)
    if trailing and not leading:
        return start == 0
    return leading or not lines or bool(hunk.old)  # with no old lines, nothing vouches for `start`
