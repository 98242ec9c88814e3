"""Ways to make a definition's change in another version of it. Each gives None if it cannot."""

from __future__ import annotations

import re
from typing import Callable, Optional  # for an alias, on Python 3.8

from raypatch.desk.cure.renames import NAME, names_replaced
from raypatch.desk.diffs.compare import compare, same_lines
from raypatch.desk.diffs.merge import merge
from raypatch.desk.source.definitions import indented
from raypatch.node.diffs.model import Edit, splice, split_lines

Merger = Callable[[bytes, bytes, bytes], Optional[bytes]]
"""It gets the text before the change, this Ray's text, and the text after the change."""

_CONFLICT = re.compile(rb"(?ms)^<{7} .*?^={7}\n(.*?)^>{7} [^\n]*\n")
_HEADING = re.compile(rb"(?m)^((?:async )?def )(\w+)")
_EXIT = re.compile(rb"(?m)^ *(return|yield)\b")
_IN, _OUT = b"\0>\n", b"\0<\n"


def by_lines(before: bytes, ours: bytes, after: bytes) -> bytes | None:
    merged, conflicts = merge(before, ours, after)
    return None if conflicts else merged


def by_words(before: bytes, ours: bytes, after: bytes) -> bytes | None:
    """Two changes to one line, or to lines that touch, seldom change the same word."""

    def one_word_a_line(text: bytes) -> bytes:
        words = re.findall(rb"\w+|\s+|.", text)
        return b"".join(word.replace(b"\n", b"\0") + b"\n" for word in words)

    merged = by_lines(*map(one_word_a_line, (before, ours, after)))
    return merged and merged.replace(b"\n", b"").replace(b"\0", b"\n")


def by_hunks(before: bytes, ours: bytes, after: bytes) -> bytes | None:
    """Each hunk goes where its own lines are, whatever their indentation and their neighbours."""
    merged, is_complete = _with_hunks_that_fit(before, ours, after)
    return merged if is_complete else None


def by_some_hunks(before: bytes, ours: bytes, after: bytes) -> bytes | None:
    """A change to lines that this Ray has not got yet is often not needed here."""
    return _with_hunks_that_fit(before, ours, after)[0]


def in_own_words(before: bytes, ours: bytes, after: bytes) -> bytes | None:
    """Where this Ray has another name in the same place, the change gets that name too."""
    own = names_replaced(before, ours)
    before, after = (NAME.sub(lambda name: own.get(name[0], name[0]), t) for t in (before, after))
    return by_hunks(before, ours, after) or by_words(before, ours, after)


def by_hunks_or_whole(before: bytes, ours: bytes, after: bytes) -> bytes:
    """Of several definitions, only some may be hard to merge."""
    return by_hunks(before, ours, after) or whole(before, ours, after)


def into_a_larger_function(before: bytes, ours: bytes, after: bytes) -> bytes | None:
    """For lines that were split off after this Ray. A `return` would end more here than it did."""
    has_new_exit = _EXIT.findall(before) != _EXIT.findall(after)
    return None if has_new_exit else by_hunks(before, ours, after) or by_words(before, ours, after)


def _with_hunks_that_fit(before: bytes, ours: bytes, after: bytes) -> tuple[bytes | None, bool]:
    """The merged text, and whether it has every hunk that changes code."""
    base, own, wanted = map(_without_indentation, (before, ours, after))
    places, is_complete = dict(same_lines(base, own)), True
    edits: list[Edit] = []
    for hunk in compare(base, wanted):
        span = _span_of(hunk, base, places)
        if span and (not edits or edits[-1].end <= span[0]):
            edits.append(Edit(span[0], tuple(own[slice(*span)]), hunk.new))
        elif any(map(_is_code, (*hunk.old, *hunk.new))):
            is_complete = False
    return _with_indentation(split_lines(splice(own, edits))), is_complete


def _span_of(hunk: Edit, base: list[bytes], places: dict[int, int]) -> tuple[int, int] | None:
    """Of this Ray's lines that the hunk replaces. `places` pairs the base's lines with those."""
    code = [at for at, line in enumerate(base) if _is_code(line)]
    found = [places[at] for at in range(hunk.start, hunk.end) if at in places]
    if any(hunk.start <= at < hunk.end and at not in places for at in code):
        return None
    if found:
        return (found[0], found[-1] + 1) if found[-1] - found[0] < len(hunk.old) else None
    above = max((at for at in code if at < hunk.start), default=-1)
    below = min((at for at in code if at >= hunk.end), default=-1)
    near = [places[at] + 1 for at in range(above, hunk.start) if above in places and at in places]
    at = near[-1] if near else places.get(below)
    return None if at is None else (at, at)


def _is_code(line: bytes) -> bool:
    return line.strip()[:1] not in (b"", b"#")


def _without_indentation(text: bytes) -> list[bytes]:
    """Each step in or out is a line of its own, so a block that moves in keeps its lines."""
    found, depth = [], 0
    for line in split_lines(text):
        own = (len(line) - len(line.lstrip(b" "))) // 4 if line.strip() else depth
        found += [*[_IN] * (own - depth), *[_OUT] * (depth - own), line[4 * own :] or b"\n"]
        depth = own
    return [*found, *[_OUT] * depth]


def _with_indentation(lines: list[bytes]) -> bytes | None:
    """None if the steps in and out do not match."""
    found, depth = [], 0
    for line in lines:
        depth += (line == _IN) - (line == _OUT)
        if line not in (_IN, _OUT):
            found.append(indented(line, 4 * depth))
    return None if depth else b"".join(found)


def with_new_lines_at_conflicts(before: bytes, ours: bytes, after: bytes) -> bytes:
    return _CONFLICT.sub(rb"\1", with_markers(before, ours, after))


def whole(before: bytes, ours: bytes, after: bytes) -> bytes:
    """The new text, under this Ray's name for it, and with its decorators unless they changed."""
    was, own, now = map(_HEADING.search, (before, ours, after))
    if not (own and now):
        return after
    is_kept = was and before[: was.start()] == after[: now.start()]
    decorators = ours[: own.start()] if is_kept else after[: now.start()]
    return decorators + now[1] + own[2] + after[now.end() :]


def is_exact(merged: bytes, before: bytes, ours: bytes, after: bytes) -> bool:
    """Whether it has all of the change, and all that this Ray has otherwise."""
    return any(merger(before, ours, after) == merged for merger in EXACT_MERGERS)


def with_markers(before: bytes, ours: bytes, after: bytes) -> bytes:
    return merge(before, ours, after)[0]


EXACT_MERGERS: tuple[Merger, ...] = (by_lines, by_words, by_hunks)
MERGERS: tuple[Merger, ...] = (
    by_lines,
    by_words,
    by_some_hunks,
    in_own_words,
    with_new_lines_at_conflicts,
    by_hunks_or_whole,
    whole,
)
"""From the one that brings least of the other release, to the one that brings most."""
