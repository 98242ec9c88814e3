"""Parse a file's part that begins with "Index:" and a rule, as svn and quilt write it."""

from __future__ import annotations

import re

from raypatch.desk.importing.forms.context import at_context_header, read_context_diff
from raypatch.desk.importing.forms.git import read_git_diff
from raypatch.desk.importing.forms.leftovers import BINARY, MODE
from raypatch.node.diffs.lines import Reader, file_name
from raypatch.node.diffs.model import FileDiff
from raypatch.node.diffs.unified import read_file_diff

_PROPERTIES = b"Property changes on: "
_IN_PROPERTIES = rb"(Added|Deleted|Modified|Name): |_{10}|## -|[ +\\-]|\r?$"
# What CVS and JetBrains's editors put before the file header.
_REMARKS = (b"RCS file: ", b"retrieving revision ", b"diff -u", b"diff -c", b"diff -N", b"diff -r")
_IDEA_REMARKS = (b"IDEA additional info:", b"Subsystem: ", b"<+>")


def at_index_header(reader: Reader) -> bool:
    following = (b"=====", *_IDEA_REMARKS)
    return reader.peek().startswith(b"Index: ") and reader.peek(1).startswith(following)


def read_indexed_diff(reader: Reader) -> list[FileDiff]:
    """It gives nothing for a change of svn's properties alone, such as what to ignore."""
    at = reader.number
    text = reader.take()[len(b"Index: ") :].rstrip()
    name = file_name(re.sub(rb" \((added|deleted)\)$", b"", text))
    while reader.peek().startswith((b"=====", *_REMARKS, *_IDEA_REMARKS)):
        reader.take()
    diffs = _changes(reader, FileDiff(name, name, at))
    has_properties = reader.peek(int(reader.peek().isspace())).startswith(_PROPERTIES)
    if has_properties and _changes_mode(reader):
        return [FileDiff(name, name, at, obstacle=MODE)]
    if not (diffs or has_properties):
        lacking = "the diff lacks its content, as svn's does for an empty or a moved file"
        return [FileDiff(name, name, at, obstacle=lacking)]
    return diffs


def _changes(reader: Reader, named: FileDiff) -> list[FileDiff]:
    if reader.peek().startswith(b"diff --git "):
        return [read_git_diff(reader)]
    if at_context_header(reader):
        return [read_context_diff(reader)]
    if reader.peek().startswith(b"Cannot display: "):
        reader.split_off(1 + reader.peek(1).startswith(b"svn:mime-type"))
        return [named._replace(obstacle=BINARY)]
    if reader.at_file_header() and reader.peek(3).startswith(_PROPERTIES):
        reader.split_off(2)
    return [read_file_diff(reader)] if reader.at_file_header() else []


def _changes_mode(reader: Reader) -> bool:
    reader.skip_blank_lines()
    reader.take()
    text = b""
    while reader.peek() and re.match(_IN_PROPERTIES, reader.peek()) and not reader.at_file_header():
        text += reader.take()
    return bool(re.search(rb"(?m)^(Added|Deleted|Modified|Name): svn:(executable|special)", text))
