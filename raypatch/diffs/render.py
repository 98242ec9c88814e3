"""Write edits as a normal diff or a unified diff."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from raypatch.diffs.model import Edit, Hunk, invert

CONTEXT = 3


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


def with_context(edits: Iterable[Edit], known: Mapping[int, bytes]) -> list[Hunk]:
    """Group edits into hunks. `known` holds the old file's lines, or at least the nearby ones."""
    groups: list[list[Edit]] = []
    for edit in edits:
        gap = range(groups[-1][-1].end, edit.start) if groups else None
        if gap is not None and len(gap) <= 2 * CONTEXT and all(at in known for at in gap):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return [_hunk(group, known) for group in groups]


def _hunk(edits: Sequence[Edit], known: Mapping[int, bytes]) -> Hunk:
    start, end = edits[0].start, edits[-1].end
    while start > edits[0].start - CONTEXT and start - 1 in known:
        start -= 1
    while end < edits[-1].end + CONTEXT and end in known:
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
