"""Parse one file's part of a diff that git wrote."""

from __future__ import annotations

import re

from raypatch.desk.importing.forms.leftovers import BINARY, MODE
from raypatch.node.diffs.lines import Reader, file_name
from raypatch.node.diffs.model import FileDiff
from raypatch.node.diffs.unified import read_file_diff

_EMPTY_BLOBS = ("e69de29", "473a0f4")
"""How git's hash of an empty file starts, in SHA-1 and in SHA-256."""
_HEADER = (
    rb"(index|(?:old|new|new file|deleted file) mode|(?:dis)?similarity index"
    rb"|(?:rename|copy) (?:from|to)|Binary files|GIT binary) (.*)"
)
_BINARY_DATA = rb"((literal|delta) \d+|[A-Za-z][!-~]{5,65})?\r?$"


def read_git_diff(reader: Reader) -> FileDiff:
    at = reader.number
    both = reader.take()[len(b"diff --git ") :].rstrip()
    headers = _headers(reader)
    # Without a rename the two names are equally long, whatever spaces they hold.
    name = file_name(both[len(both) // 2 + 1 :])
    created, deleted = b"new file mode" in headers, b"deleted file mode" in headers
    diff = FileDiff(None if created else name, None if deleted else name, at)
    has_header = reader.at_file_header()
    if has_header:
        diff = read_file_diff(reader)._replace(at=at)
    if created or deleted:
        first = file_name(both[: len(both) // 2])
        diff = diff._replace(absent=name if deleted and has_header else first)
    for move in (b"rename", b"copy"):
        if move + b" from" in headers and move + b" to" in headers:
            old, new = file_name(headers[move + b" from"]), file_name(headers[move + b" to"])
            diff = diff._replace(old=old, new=new, move=move.decode())
    if index := re.match(rb"([0-9a-f]{4,})\.\.([0-9a-f]{4,})", headers.get(b"index", b"")):
        diff = diff._replace(blobs=(index[1].decode(), index[2].decode()))
    if b"Binary files" in headers or b"GIT binary" in headers:
        return diff._replace(obstacle=BINARY)
    if b"new mode" in headers or headers.get(b"new file mode", b"100644") != b"100644":
        return diff._replace(obstacle=MODE)
    is_empty = created and (diff.blobs[1] or _EMPTY_BLOBS[0]).startswith(_EMPTY_BLOBS)
    is_pure_move = diff.move and headers.get(b"similarity index", b"100%") == b"100%"
    if not diff.hunks and (has_header or not (is_empty or deleted or is_pure_move)):
        raise reader.error("the diff is cut off: this file has no hunks", at)
    return diff


def _headers(reader: Reader) -> dict[bytes, bytes]:
    """It also skips a binary file's data."""
    headers = {}
    while match := re.match(_HEADER, reader.peek()):
        headers[match[1]] = match[2].rstrip()
        reader.take()
    while b"GIT binary" in headers and reader.peek() and re.match(_BINARY_DATA, reader.peek()):
        reader.take()
    return headers
