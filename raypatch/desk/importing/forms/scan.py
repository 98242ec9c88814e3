"""Find each file's part in a text, and parse it in whichever form it has."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from raypatch.desk.importing.forms.context import at_context_header, read_context_diff
from raypatch.desk.importing.forms.git import read_git_diff
from raypatch.desk.importing.forms.leftovers import Found, Leftovers, is_recursive_command
from raypatch.desk.importing.forms.svn import at_index_header, read_indexed_diff
from raypatch.node.diffs import normal
from raypatch.node.diffs.lines import Reader, diff_error, file_name
from raypatch.node.diffs.model import FileDiff
from raypatch.node.diffs.unified import read_file_diff

_WRAPPED = rb"([ \t>]+)(diff |--- |\*\*\* |Index: |From \S|commit [0-9a-f]{7})"
_WORD = rb'"(?:[^"\\]|\\.)*"|\S+'
_DEEPEST = 40


class Scan:
    def __init__(
        self,
        reader: Reader,
        found: Found,
        read_wrapped: Callable[[Reader, Found], None],
        *,
        is_one_block: bool = False,
    ) -> None:
        """`read_wrapped` gets each block that was indented or quoted, without that.

        `is_one_block` is for a commit in which nothing marks the end of the message.
        """
        self._reader, self._found, self._read_wrapped = reader, found, read_wrapped
        self._is_one_block = is_one_block
        self._leftovers = Leftovers(reader.source, found)
        self._quoted: list[bool] = []

    def run(self) -> None:
        reader, found = self._reader, self._found
        first, end, is_recursive = len(found.diffs), reader.number, False
        while reader.peek():
            at, before = reader.number, len(found.diffs)
            if starts_diff(reader):
                if self._is_one_block and at > end:
                    raise reader.error(
                        "this commit has a diff above this one, which its message may only quote. "
                        "Delete that one, or the text between the two"
                    )
                is_recursive |= is_recursive_command(reader.peek())
                found.diffs += _read_file_part(reader)
                self._leftovers.note_diff()
                end = reader.number
                self._quoted.append(False)
            elif block := wrapped_block(reader):
                self._read_wrapped(block[1], found)
                if len(found.diffs) > before:
                    self._quoted.append(b">" in block[0])
            else:
                self._leftovers.take(reader)
            if len(set(self._quoted[-2:])) > 1:
                raise reader.error('some diffs here are quoted with ">", and some are not', at)
        self._leftovers.finish(found.diffs[first:], is_recursive)


def starts_diff(reader: Reader) -> bool:
    line = reader.peek()
    if line.startswith(b"diff --git ") or at_index_header(reader):
        return True
    return _at_headed_diff(reader) or _at_normal_hunk(reader, 0) or _at_command(reader)


def wrapped_block(reader: Reader) -> tuple[bytes, Reader] | None:
    """If a diff starts here behind an indentation or a ">", take it. Gives that, and its lines."""
    match = re.match(_WRAPPED, reader.peek())
    if not match or len(match[1]) > _DEEPEST:
        return None
    prefix, at = match[1], reader.number

    def unwrapped(ahead: int) -> bytes:
        line = reader.peek(ahead)
        if line.startswith(prefix):
            return line[len(prefix) :]
        return line[len(line.rstrip(b"\r\n")) :] if line.rstrip() == prefix.rstrip() else b""

    is_commit = match[2].startswith((b"From", b"commit")) and re.match(rb"[\w-]+: ", unwrapped(1))
    if not (is_commit or starts_diff(Reader([*map(unwrapped, range(3))], ""))):
        return None
    lines = []
    while line := unwrapped(0):
        lines.append(line)
        reader.take()
    return prefix, Reader(lines, reader.source, at)


def _at_headed_diff(reader: Reader) -> bool:
    return reader.at_file_header() or at_context_header(reader)


def _at_normal_hunk(reader: Reader, ahead: int) -> bool:
    is_command = re.match(normal.COMMAND, reader.peek(ahead))
    return bool(is_command) and reader.peek(ahead + 1).startswith((b"<", b">"))


def _at_command(reader: Reader) -> bool:
    """The line with which `diff -r` and hg begin a file's part."""
    if not reader.peek().startswith((b"diff ", b"Index: ")):
        return False
    following = Reader([reader.peek(1), reader.peek(2)], "")
    return _at_headed_diff(following) or _at_normal_hunk(reader, 1)


def _read_file_part(reader: Reader) -> list[FileDiff]:
    if reader.peek().startswith(b"diff --git "):
        return [read_git_diff(reader)]
    if at_index_header(reader):
        return read_indexed_diff(reader)
    at, command = reader.number, reader.take() if _at_command(reader) else b""
    if at_context_header(reader):
        return [read_context_diff(reader)]
    if reader.at_file_header():
        return [read_file_diff(reader)]
    old, new = _normal_names(command, reader)
    hunks = []
    while re.match(normal.COMMAND, reader.peek()):
        hunks.append(normal.read_hunk(reader))
    has_flag = re.search(rb" (-[a-zA-Z]*[NP]|--new-file|--unidirectional)", command[:1000])
    return [FileDiff(old, new, at, tuple(hunks), hides_absence=bool(has_flag))]


def _normal_names(command: bytes, reader: Reader) -> tuple[str, str]:
    """A normal diff names no file, so the line above it must, or the name that it is saved as."""
    words = [file_name(word) for word in re.findall(_WORD, command)[1:][-2:]]
    if words:
        return words[0], words[-1]
    name, ending = os.path.splitext(reader.source)
    if ending not in (".patch", ".diff") or not os.path.splitext(name)[1]:
        hint = "Save it under the name of the file that it changes, such as worker.py.patch."
        raise diff_error(reader.source, reader.number, "a normal diff does not name its file", hint)
    return os.path.basename(name), os.path.basename(name)
