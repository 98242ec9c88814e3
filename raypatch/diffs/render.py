"""Write edits as a normal diff or a unified diff."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from raypatch.diffs.model import Edit, Hunk, invert

CONTEXT = 3
_MOST_CONTEXT = 60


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
        ranges = (
            _unified_range(hunk.start, old_count),
            _unified_range(hunk.start + shift, new_count),
        )
        out.append(b"@@ -%s +%s @@\n" % ranges)
        out += map(_terminated, hunk.lines)
        shift += new_count - old_count
    return b"".join(out)


def nearby_lines(edits: Iterable[Edit], lines: Sequence[bytes]) -> dict[int, bytes]:
    """The lines that the edits touch and their usual context, by position."""
    return {at: lines[at] for edit in edits for at in _span(edit, CONTEXT, lines)}


def telling_lines(edits: Sequence[Edit], lines: Sequence[bytes]) -> dict[int, bytes]:
    """As `nearby_lines`, and more where a hunk would match elsewhere in the file too.

    Or else, once Ray has reworded the intended place, `port` would move it to the other one.
    """
    shown = nearby_lines(edits, lines)
    counts, text = Counter(lines), b"".join([b"\n", *lines])

    def is_unique(span: range) -> bool:
        part = lines[span.start : span.stop]
        if any(counts[line] == 1 for line in part):
            return True
        needle = b"".join([b"\n", *part])
        return text.find(needle, text.find(needle) + 1) < 0

    for hunk in with_context(edits, shown):
        whole = Edit(hunk.start, tuple(hunk.old), ())
        spans = (_span(whole, more, lines) for more in range(0, _MOST_CONTEXT, CONTEXT))
        shown.update((at, lines[at]) for at in next(filter(is_unique, spans), ()))
    return shown


def with_context(edits: Iterable[Edit], known: Mapping[int, bytes]) -> list[Hunk]:
    """Group edits into hunks, with all the `known` lines of the old file that adjoin them."""
    groups: list[list[Edit]] = []
    for edit in edits:
        if groups and all(at in known for at in range(groups[-1][-1].end, edit.start)):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return [_hunk(group, known) for group in groups]


def _span(edit: Edit, context: int, lines: Sequence[bytes]) -> range:
    return range(max(edit.start - context, 0), min(edit.end + context, len(lines)))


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
