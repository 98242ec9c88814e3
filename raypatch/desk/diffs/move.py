"""Make a change to a file that it may not have been made for, and mark what does not fit."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from raypatch.desk.diffs.merge import marked, merge
from raypatch.desk.diffs.place import Misfit, place
from raypatch.node.diffs.fit import LineIndex, fit_in_place
from raypatch.node.diffs.model import Edit, Hunk, splice, split_lines
from raypatch.node.files.names import name_of

_MOST_PLACES = 50
"""A line that a file has more often than this says little about where a hunk belongs."""


class Conflict(NamedTuple):
    path: str
    reason: str
    at: int = 1
    """The line in the diff."""

    @property
    def summary(self) -> str:
        return f"{name_of(self.path)}: {self.reason}"


class Moved(NamedTuple):
    content: bytes | None
    """With every hunk that fits, and with markers around each conflict."""
    conflicts: list[Conflict]
    present: int = 0
    """How many hunks were there already."""
    edits: Sequence[Edit] = ()
    """If there is no conflict, the hunks' edits at their new lines."""


def move_hunks(
    path: str,
    content: bytes | None,
    hunks: Sequence[Hunk],
    creates: bool,
    deletes: bool,
    *,
    trust_lines: bool = True,
    is_base: bool = False,
) -> Moved:
    """`is_base` says that the hunks were made for this very content, so they need no context."""
    lines = split_lines(content)
    if creates or deletes or content is None:
        edits = fit_in_place(hunks, lines) if deletes else None
        is_whole = content is not None and edits is not None and not splice(lines, edits)
        old = content if is_whole else b"".join(line for hunk in hunks for line in hunk.old)
        new = b"".join(line for hunk in hunks for line in hunk.reversed().old)
        at = hunks[0].at if hunks else 1
        return _whole_file(path, None if creates else old, content, None if deletes else new, at)
    edits = fit_in_place(hunks, lines) if is_base else None
    if edits is not None:
        return Moved(splice(lines, edits), [])
    edits, misfits, present = place(hunks, lines, trust_lines=trust_lines)
    conflicts = [
        Conflict(path, f"the hunk for line {hunk.start + 1} {reason}", hunk.at)
        for hunk, reason in misfits
    ]
    return Moved(splice(lines, _with_markers(edits, misfits, lines)), conflicts, present, edits)


def merge_file(path: str, base: bytes | None, content: bytes | None, new: bytes | None) -> Moved:
    """Make the change from `base` to `new` in `content`, by a three-way merge."""
    if base is None or content is None or new is None:
        return _whole_file(path, base, content, new, 1)
    merged, lines = merge(base, content, new)
    reason = "this Ray has other code where the change is, marked at line"
    conflicts = [Conflict(path, f"{reason} {line}") for line in lines]
    return Moved(merged, conflicts, int(merged == content))


def _whole_file(
    path: str, old: bytes | None, content: bytes | None, new: bytes | None, at: int
) -> Moved:
    """One of the three is absent, so the file is added, deleted or missing."""
    if content in (old, new):
        return Moved(new, [], int(content == new))
    if content is None:
        reason = "this Ray has no such file"
    elif old is None:
        reason = "the file to add exists, with other content"
    else:
        reason = "the file to delete has other content"
    sides = map(split_lines, (content, old, new))
    return Moved(b"".join(marked(*sides)), [Conflict(path, reason, at)])


def _with_markers(edits: list[Edit], misfits: list[Misfit], lines: list[bytes]) -> list[Edit]:
    """Each misfit goes around the code that is most like it, and between the other edits."""
    index = LineIndex(lines if misfits else [])
    edits = list(edits)
    for hunk, _ in misfits:
        changed = [at for at, line in enumerate(hunk.lines) if not line.startswith(b" ")]
        core = hunk._replace(lines=hunk.lines[changed[0] : changed[-1] + 1])
        start = min(max(_most_alike(hunk, index) + changed[0], 0), len(lines))
        at = bisect_left(edits, (start + 1,))
        start = max(start, edits[at - 1].end if at else 0)
        limit = edits[at].start if at < len(edits) else len(lines)
        now = lines[start : min(start + len(core.old), limit)]
        new = marked(now, core.old, core.reversed().old)
        if lines and start == len(lines) and not lines[-1].endswith(b"\n"):
            new.insert(0, b"\n")
        edits.insert(at, Edit(start, tuple(now), tuple(new)))
    return edits


def _most_alike(hunk: Hunk, index: LineIndex) -> int:
    """The start at which most of the hunk's old lines are found, whatever their indentation."""
    votes: Counter[int] = Counter()
    for offset, line in enumerate(hunk.old):
        places = index.places(line)
        if len(places) <= _MOST_PLACES:
            votes.update({at - offset: len(line.strip()) for at in places})
    return max(votes, key=lambda at: (votes[at], -abs(at - hunk.start)), default=hunk.start)
