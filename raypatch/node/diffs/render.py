"""Write edits as a normal diff or a unified diff, and renumber the hunks of one so written."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from raypatch.node.diffs.fit import LineIndex
from raypatch.node.diffs.model import Edit, Hunk, invert

CONTEXT = 3
_CONTEXTS = (CONTEXT, 6, 12, 24, 48)


def normal(edits: Sequence[Edit]) -> bytes:
    out = []
    for edit, inverse in zip(edits, invert(edits)):
        command = b"c" if edit.old and edit.new else b"d" if edit.old else b"a"
        out.append(_normal_range(edit) + command + _normal_range(inverse) + b"\n")
        out += [_terminated(b"< " + line) for line in edit.old]
        if command == b"c":
            out.append(b"---\n")
        out += [_terminated(b"> " + line) for line in edit.new]
    return b"".join(out)


def unified(old_name: str | None, new_name: str | None, hunks: Iterable[Hunk]) -> bytes:
    out = [b"--- " + _label("a/", old_name), b"+++ " + _label("b/", new_name)]
    shift = 0
    for hunk in hunks:
        old_count, new_count = len(hunk.old), len(hunk.reversed().old)
        old = _unified_range(hunk.start, old_count)
        out.append(b"@@ -%s +%s @@\n" % (old, _unified_range(hunk.start + shift, new_count)))
        out += map(_terminated, hunk.lines)
        shift += new_count - old_count
    return b"".join(out)


def nearby_lines(
    edits: Iterable[Edit], known: Mapping[int, bytes], context: int = CONTEXT
) -> dict[int, bytes]:
    """Those of the old file's lines that the edits touch, or that lie within `context` of them."""
    spans = (range(edit.start - context, edit.end + context) for edit in edits)
    return {at: known[at] for span in spans for at in span if at in known}


def unique_context(edits: Sequence[Edit], lines: list[bytes]) -> dict[int, bytes]:
    """As `nearby_lines`, with more context if a hunk, done or not, matches elsewhere too.

    Or else, once Ray has reworded the intended place, `port` would settle for the other one.
    All hunks get the same, since `patch` takes uneven context for an end of the file.
    """
    known, counts, index = dict(enumerate(lines)), Counter(lines), LineIndex(lines)

    def times_found(run: list[bytes]) -> int:
        starts = index.starts(run) if run else range(len(lines) + 1)
        return len(list(islice((at for at in starts if lines[at : at + len(run)] == run), 2)))

    def is_ambiguous(hunk: Hunk) -> bool:
        if any(counts[line[1:]] == 1 for line in hunk.lines if line.startswith(b" ")):
            return False
        old, new = hunk.old, hunk.reversed().old
        is_within = b"".join([b"\n", *new]) in b"".join([b"\n", *old])
        return times_found(old) > 1 or (not is_within and times_found(new) > 0)

    tried = []
    for context in _CONTEXTS:
        shown = nearby_lines(edits, known, context)
        tried.append((sum(map(is_ambiguous, with_context(edits, shown))), shown))
        if not tried[-1][0]:
            break
    return min(tried, key=lambda each: each[0])[1]


def with_context(edits: Iterable[Edit], known: Mapping[int, bytes]) -> list[Hunk]:
    """Group edits into hunks, with all the `known` lines of the old file that adjoin them."""
    groups: list[list[Edit]] = []
    for edit in edits:
        if groups and all(at in known for at in range(groups[-1][-1].end, edit.start)):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return [_hunk(group, known) for group in groups]


def _hunk(edits: Sequence[Edit], known: Mapping[int, bytes]) -> Hunk:
    start, end = edits[0].start, edits[-1].end
    while start - 1 in known:
        start -= 1
    while end in known:
        end += 1
    lines = []
    position = start
    for edit in [*edits, Edit(end, (), ())]:
        lines += [b" " + known[at] for at in range(position, edit.start)]
        lines += [b"-" + line for line in edit.old] + [b"+" + line for line in edit.new]
        position = edit.end
    return Hunk(start, tuple(lines))


def _label(prefix: str, name: str | None) -> bytes:
    if name is None:
        return b"/dev/null\n"
    # The tab tells patch where a name with spaces ends.
    return (prefix + name).encode() + (b"\t\n" if " " in name else b"\n")


def _terminated(line: bytes) -> bytes:
    return line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _normal_range(edit: Edit) -> bytes:
    return b"%d,%d" % (edit.start + 1, edit.end) if len(edit.old) > 1 else b"%d" % edit.end


def _unified_range(start: int, count: int) -> bytes:
    return b"%d" % (start + 1) if count == 1 else b"%d,%d" % (start + bool(count), count)


_HEADER = re.compile(rb"(?m)^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@")


def hunk_lines(diff: bytes) -> tuple[int, ...]:
    return tuple(int(match[1]) for match in _HEADER.finditer(diff))


def without_lines(diff: bytes) -> bytes:
    """Equal for two diffs that make the same change at different lines."""
    return _HEADER.sub(b"@@", diff)


def at_lines(diff: bytes, lines: Sequence[int]) -> bytes:
    """The diff with each hunk at its new line."""
    remaining = iter(lines)

    def moved(match: re.Match[bytes]) -> bytes:
        old = next(remaining, int(match[1]))
        new = max(int(match[3]) + old - int(match[1]), 0)
        return b"@@ -%d%s +%d%s @@" % (old, match[2] or b"", new, match[4] or b"")

    return _HEADER.sub(moved, diff)
