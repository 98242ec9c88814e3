"""Find where a run of lines may be in a file, without reading the whole file for each run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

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
