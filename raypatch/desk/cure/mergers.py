"""Ways to make a definition's change in another version of it. Each gives None if it cannot."""

from __future__ import annotations

import re
from typing import Callable, Optional  # for an alias, on Python 3.8

from raypatch.desk.diffs.merge import merge

Merger = Callable[[bytes, bytes, bytes], Optional[bytes]]
"""It gets the text before the change, this Ray's text, and the text after the change."""

_CONFLICT = re.compile(rb"(?ms)^<{7} [^\n]*\n(.*?)^\|{7} .*?^={7}\n(.*?)^>{7} [^\n]*\n")
_NAME = re.compile(rb"(?m)^((?:async )?def )(\w+)")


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


def with_own_lines_at_conflicts(before: bytes, ours: bytes, after: bytes) -> bytes:
    """A change to lines that this Ray has not got yet is often not needed here."""
    return _CONFLICT.sub(rb"\1", with_markers(before, ours, after))


def with_new_lines_at_conflicts(before: bytes, ours: bytes, after: bytes) -> bytes:
    return _CONFLICT.sub(rb"\2", with_markers(before, ours, after))


def whole(before: bytes, ours: bytes, after: bytes) -> bytes:
    """The new text, under the name that this Ray calls it by."""
    name = _NAME.search(ours)
    return _NAME.sub(rb"\g<1>" + name[2], after, count=1) if name else after


def with_markers(before: bytes, ours: bytes, after: bytes) -> bytes:
    return merge(before, ours, after)[0]


MERGERS: tuple[Merger, ...] = (
    by_lines,
    by_words,
    with_own_lines_at_conflicts,
    with_new_lines_at_conflicts,
    whole,
)
"""From the one that brings least of the other release, to the one that brings most."""
