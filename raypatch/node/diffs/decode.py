"""Turn a saved diff into plain lines: undo its encoding, and take out a terminal's colours."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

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
