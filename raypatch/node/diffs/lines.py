"""The line reader that the diff parsers share."""

from __future__ import annotations

import codecs
import re

from raypatch.errors import PatchError
from raypatch.node.diffs.decode import decode


class Reader:
    """Hands out a diff's lines, each with its newline, and b"" at the end."""

    def __init__(self, lines: list[bytes], source: str, first: int = 1) -> None:
        """`first` is the number of the first of these lines in `source`."""
        self.source = source
        self._lines, self._first, self._position = lines, first, 0

    @classmethod
    def of(cls, data: bytes, source: str, first: int = 1) -> Reader:
        try:
            return cls(decode(data), source, first)
        except ValueError as error:
            problem, number = error.args
            raise diff_error(source, first + number - 1, problem) from None

    @property
    def number(self) -> int:
        """The number of the next line."""
        return self._first + self._position

    def rest(self) -> list[bytes]:
        return self._lines[self._position :]

    def split_off(self, count: int) -> Reader:
        """A reader of the next lines, which this one then skips."""
        start, self._position = self._position, self._position + count
        return Reader(self._lines[start : self._position], self.source, self._first + start)

    def peek(self, ahead: int = 0) -> bytes:
        position = self._position + ahead
        return self._lines[position] if position < len(self._lines) else b""

    def take(self) -> bytes:
        line = self.peek()
        self._position += 1
        return line

    def at_file_header(self) -> bool:
        return self.peek().startswith(b"--- ") and self.peek(1).startswith(b"+++ ")

    def skip_blank_lines(self) -> None:
        while self.peek().isspace():
            self.take()

    def take_content(self, crlf: bool) -> bytes:
        """A line of a hunk. `crlf` says that the diff's own line ends were converted."""
        line = self.take()
        if crlf and line.endswith(b"\r\n"):
            line = line[:-2] + b"\n"
        if self.peek().startswith(b"\\"):  # "\ No newline at end of file", in any language
            self.take()
            return line[:-1]
        return line

    def error(self, problem: str, number: int | None = None) -> PatchError:
        return diff_error(self.source, number or self.number, problem)


def diff_error(source: str, number: int, problem: str, hint: str = "") -> PatchError:
    hint = hint or "Save the diff again, whole, from `git diff`, `git format-patch` or `diff -u`."
    return PatchError(f"{source}:{number}: {problem}.", hint)


def file_name(text: bytes) -> str:
    """A name as a diff spells it, which may be quoted as in C."""
    if len(text) > 1 and text.startswith(b'"') and text.endswith(b'"'):
        text = re.sub(rb'\\([0-3][0-7]{2}|[tn"\\])', _unescape, text[1:-1])
    return text.decode(errors="surrogateescape")


def _unescape(match: re.Match[bytes]) -> bytes:
    return codecs.decode(match[0], "unicode_escape").encode("latin-1")
