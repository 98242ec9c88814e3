"""The installer's list of Ray's files: RECORD, edited so that a revert restores its very bytes."""

from __future__ import annotations

import binascii
import re
from collections.abc import Container, Iterable, KeysView, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple, Tuple

_TO_URLSAFE = bytes.maketrans(b"+/", b"-_")
_FROM_URLSAFE = bytes.maketrans(b"-_", b"+/")
_SHA256 = "sha256="


class RecordRow(NamedTuple):
    line: int
    tail: str
    """What follows the name: the hash, a comma, the size."""

    @property
    def digest(self) -> str | None:
        stated = self.tail.partition(",")[0]
        if not stated.startswith(_SHA256):
            return None
        try:
            encoded = stated[len(_SHA256) :].encode().translate(_FROM_URLSAFE)
            return binascii.a2b_base64(encoded + b"==").hex()
        except ValueError:
            return None


Repeats = Tuple[Tuple[str, RecordRow], ...]
"""pip lists a .pyc twice if the wheel has it, as Ray's has for the packages that it bundles."""


def row_tail(digest: str, size: int) -> str:
    encoded = binascii.b2a_base64(bytes.fromhex(digest)).translate(_TO_URLSAFE).rstrip(b"=\n")
    return f"{_SHA256}{encoded.decode()},{size}"


def row_from_json(row: object) -> RecordRow:
    """Raises ValueError."""
    line, tail = row if isinstance(row, list) else (None, None)
    if isinstance(line, int) and line >= 0 and re.fullmatch(r"[\w=-]*,\d*", str(tail)):
        return RecordRow(line, str(tail))
    raise ValueError(f"{str(row)[:80]} is not a row of RECORD")


class Record:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._digests: dict[str, str | None] = {}

    @cached_property
    def _lines(self) -> list[str]:
        return self.data.decode(errors="surrogateescape").split("\n")

    @cached_property
    def _names(self) -> list[str]:
        """Each line's name."""
        names = [line.partition(",")[0] for line in self._lines]
        if b'"' in self.data:
            names = [_unquoted(line) or name for line, name in zip(self._lines, names)]
        return names

    @cached_property
    def _index(self) -> dict[str, int]:
        """Each name's last line."""
        index = dict(zip(self._names, range(len(self._names))))
        for blank in ("", "\r"):
            index.pop(blank, None)
        return index

    def __contains__(self, name: str) -> bool:
        return name in self._index

    def names(self) -> KeysView[str]:
        return self._index.keys()

    def row(self, name: str) -> RecordRow:
        return self._row_at(self._index[name])

    def repeats(self, names: Container[str]) -> Repeats:
        """The rows of these names that `row` does not give, since a later one has the same name."""
        return tuple(
            (name, self._row_at(at))
            for at, name in enumerate(self._names)
            if name in names and at != self._index[name]
        )

    def _row_at(self, at: int) -> RecordRow:
        return RecordRow(at, ",".join(self._lines[at].rstrip("\r").rsplit(",", 2)[1:]))

    def digest(self, name: str) -> str | None:
        """The SHA-256 that a file should have, or None if it is not listed with one."""
        if name not in self._digests:  # every row of every fix asks for the same few
            self._digests[name] = self.row(name).digest if name in self else None
        return self._digests[name]

    def size(self, name: str) -> int:
        """0 if it is not listed with one."""
        stated = self.row(name).tail.partition(",")[2] if name in self else ""
        return int(stated) if stated.isascii() and stated.isdecimal() else 0

    def edited(
        self, put: Mapping[str, RecordRow], drop: Iterable[str] = (), repeats: Repeats = ()
    ) -> Record:
        """Rows to `put` replace their namesakes, or else go in at their line, as `repeats` do.

        A line past the end means "before the last row", which is RECORD's own by custom.
        """
        ending = "\r" if self._lines[0].endswith("\r") else ""
        dropped = set(drop)
        lines = [None if name in dropped else line for name, line in zip(self._names, self._lines)]
        for name in self._index.keys() & put:
            old = self._lines[self._index[name]]
            head, own_ending = old.rsplit(",", 2)[0], "\r" if old.endswith("\r") else ""
            lines[self._index[name]] = f"{head},{put[name].tail}{own_ending}"
        kept = [line for line in lines if line is not None]
        new = [(name, row) for name, row in put.items() if name not in self]
        for line, name, tail in sorted((r.line, name, r.tail) for name, r in (*new, *repeats)):
            last_row = len(kept) - (2 if kept[-1:] == [""] else 1)
            at = line if line < len(kept) else max(last_row, 0)
            kept.insert(at, f"{quoted(name)},{tail}{ending}")
        return parse_record("\n".join(kept).encode(errors="surrogateescape"))


@lru_cache(maxsize=2)  # a run reads the same thousands of rows under each lock, and to verify
def parse_record(data: bytes) -> Record:
    return Record(data)


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""')) if '"' in name or "," in name else name


def _unquoted(line: str) -> str:
    match = re.match(r'"((?:[^"]|"")*)",', line)
    return match[1].replace('""', '"') if match else ""
