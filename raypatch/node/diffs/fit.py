"""Find where a run of lines may be in a file, and fit hunks there. Context must match whole.

The one allowance is for a diff that an editor has saved: its lines may have lost their
trailing spaces, and may have the other kind of line end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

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
    news = (tuple(line.replace(ending, wanted) for line in edit.new) for edit in edits)
    return [Edit(e.start, tuple(lines[e.start : e.end]), new) for e, new in zip(edits, news)]


def _line_end(lines: Sequence[bytes]) -> bytes:
    return b"\r\n" if any(line.endswith(b"\r\n") for line in lines) else b"\n"


_FEW = 8


class LineIndex:
    """It ignores spaces at the ends of lines, so callers check each place that it gives.

    It starts from the rarest line of a run. Where every line is common, as in a file of similar
    functions, it starts from the rarest two lines in a row, then the rarest four, and so on.
    """

    def __init__(self, lines: Sequence[bytes]) -> None:
        self._keys = [hash(line.strip()) for line in lines]
        self._tables = [_places_of(self._keys)]

    def places(self, line: bytes) -> Sequence[int]:
        return self._tables[0].get(hash(line.strip()), ())

    def starts(self, run: Sequence[bytes]) -> Iterator[int]:
        """The lines at which a run that is not empty may start, in order."""
        keys, level = [hash(line.strip()) for line in run], 0
        while True:
            table = self._table(level)
            offset = min(range(len(keys)), key=lambda at: len(table.get(keys[at], ())))
            places = table.get(keys[offset], ())
            if len(places) <= _FEW or len(keys) <= 2**level:
                return (at - offset for at in places if at >= offset)
            keys, level = _joined(keys, 2**level), level + 1

    def _table(self, level: int) -> dict[int, list[int]]:
        if level == len(self._tables):
            self._keys = _joined(self._keys, 2 ** (level - 1))
            self._tables.append(_places_of(self._keys))
        return self._tables[level]


def _joined(keys: list[int], length: int) -> list[int]:
    """From the key of each run of `length` lines, the key of each run that is twice as long."""
    return list(map(hash, zip(keys, keys[length:])))


def _places_of(keys: list[int]) -> dict[int, list[int]]:
    places: dict[int, list[int]] = {}
    for at, key in enumerate(keys):
        places.setdefault(key, []).append(at)
    return places
