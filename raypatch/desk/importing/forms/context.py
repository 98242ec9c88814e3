"""Parse one file's part of a context diff, as `diff -c` writes it."""

from __future__ import annotations

import re

from raypatch.node.diffs.lines import Reader
from raypatch.node.diffs.model import FileDiff, Hunk
from raypatch.node.diffs.unified import with_names

_STARS = b"*" * 15
_RANGE = rb"(\d{1,9})(?:,(\d{1,9}))?"


def at_context_header(reader: Reader) -> bool:
    return reader.peek().startswith(b"*** ") and reader.peek(1).startswith(b"--- ")


def read_context_diff(reader: Reader) -> FileDiff:
    at = reader.number
    headers = reader.take(), reader.take()
    hunks = []
    while reader.peek().startswith(_STARS):
        hunks.append(_hunk(reader, headers[1].endswith(b"\r\n")))
    diff = with_names(headers, hunks, at)
    if not (hunks and (diff.old or diff.new)):
        raise reader.error("the diff is cut off: this file has no name or no hunks", at)
    return diff


def _hunk(reader: Reader, crlf: bool) -> Hunk:
    at = reader.number
    heading = reader.take()[len(_STARS) :].strip()
    first, old_counts, old = _side(reader, rb"\*\*\* %s \*\*\*\*" % _RANGE, b"-", crlf)
    _, new_counts, new = _side(reader, rb"--- %s ----" % _RANGE, b"+", crlf)
    # A side with no changes of its own is left out, and is the other's context.
    is_paired = len({any(line.startswith(b"!") for line in side) for side in (old, new)}) == 1
    old = old or [line for line in new if line.startswith(b" ")]
    new = new or [line for line in old if line.startswith(b" ")]
    contexts = [[line for line in side if line.startswith(b" ")] for side in (old, new)]
    is_counted = len(old) in old_counts and len(new) in new_counts
    if not (is_paired and is_counted and contexts[0] == contexts[1] and old != new):
        raise reader.error("the hunk is cut short, or its two halves do not agree", at)
    return Hunk(max(first - bool(old), 0), _interleaved(old, new), at, heading)


def _side(
    reader: Reader, pattern: bytes, own_mark: bytes, crlf: bool
) -> tuple[int, tuple[int, ...], list[bytes]]:
    """Its first line's number, how many lines it may have, and those, each after its one mark."""
    match = re.match(pattern, reader.peek())
    if not match:
        raise reader.error("the hunk is cut short, or its line numbers are malformed")
    reader.take()
    counts = (int(match[2]) - int(match[1]) + 1,) if match[2] else (0, 1)
    lines: list[bytes] = []
    marked = rb"[ !%s] |[!%s]\r?\n" % (own_mark, own_mark)
    ahead = 0
    while reader.peek(ahead).isspace():  # context whose spaces were stripped, or the diff's end
        ahead += 1
    is_given = re.match(marked, reader.peek(ahead))
    while is_given and len(lines) < counts[-1] and re.match(marked + rb"|\r?\n", reader.peek()):
        line = reader.take_content(crlf)
        mark = line[:1] if line[:1] in (b"!", own_mark) else b" "
        lines.append(mark + (line[2:] if line[1:2] == b" " else line if mark == b" " else line[1:]))
    return int(match[1]), counts, lines


def _interleaved(old: list[bytes], new: list[bytes]) -> tuple[bytes, ...]:
    lines, added = [], iter(new)
    for line in [*old, b" "]:
        if not line.startswith(b" "):
            lines.append(b"-" + line[1:])
            continue
        for other in added:
            if other.startswith(b" "):
                break
            lines.append(b"+" + other[1:])
        lines.append(line)
    return tuple(lines[:-1])
