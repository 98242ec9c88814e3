"""Turn a saved diff into plain lines, and hand those to the parsers."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

from raypatch.errors import PatchError
from raypatch.node.diffs.model import split_lines

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "",
}
"""With "", bytes stay as they are, since a diff's lines are in the encoding of the changed file."""
_OPENINGS = ("diff ", "--- ", "*** ", "From ", "Index: ", "commit ", "# HG ", "```")
_COLOUR = rb"\x1b\[[\d;]*[mK]"
_COLOUR_ON = rb"\x1b\[0*[1-9][\d;]*m"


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


def decode(data: bytes) -> list[bytes]:
    """Each line ends with a newline. Raises ValueError, with the problem and the line's number."""
    if b"\0" in data or any(bom in data for bom in _BOMS):
        data = b"".join(_decoded_lines(data))
    lines = split_lines(data if b"\n" in data else data.replace(b"\r", b"\n"))
    if lines and not lines[-1].endswith(b"\n"):
        lines[-1] += b"\n"
    return list(_without_colours(lines)) if b"\x1b[" in data else lines


def _decoded_lines(data: bytes) -> Iterator[bytes]:
    """The encoding may change at any line, since people join files that different tools saved."""
    at, encoding, number = 0, "", 0
    spellings = {
        name: tuple(text.encode(name or "ascii") for text in _OPENINGS) for name in _BOMS.values()
    }
    while at < len(data):
        number += 1
        bom = next((bom for bom in _BOMS if data.startswith(bom, at)), b"")
        spelt = (name for name, openings in spellings.items() if data.startswith(openings, at))
        encoding, at = _BOMS[bom] if bom else next(spelt, encoding), at + len(bom)
        newline = "\n".encode(encoding or "ascii")
        end = data.find(newline, at)
        while end >= 0 and (end - at) % len(newline):
            end = data.find(newline, end + 1)
        end = len(data) if end < 0 else end + len(newline)
        try:
            yield data[at:end].decode(encoding).encode() if encoding else data[at:end]
        except UnicodeError:
            raise ValueError(f"the file is cut off, or is not {encoding}", number) from None
        at = end


def _without_colours(lines: list[bytes]) -> Iterator[bytes]:
    """No line of a plain hunk starts with a colour, so one that does shows a coloured diff."""
    is_coloured = False
    for number, line in enumerate(lines, 1):
        if re.match(rb"\x1b\[|[ \t>]+%s(diff |--- |commit )" % _COLOUR, line):
            is_coloured = True
        elif line.startswith((b"diff ", b"--- ", b"+")):
            is_coloured = False
        is_added = is_coloured and re.match(_COLOUR_ON + rb"[+>!]", line)
        if is_added and re.search(_COLOUR_ON + rb"[^\x1b]+" + _COLOUR_ON, line):
            raise ValueError("the line's own colour codes are mixed with the diff's", number)
        yield re.sub(_COLOUR, b"", line) if is_coloured else line
