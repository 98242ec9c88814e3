"""Parse one file's part of a unified diff."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from raypatch.node.diffs.lines import Reader, file_name
from raypatch.node.diffs.model import FileDiff, Hunk
from raypatch.node.diffs.render import CONTEXT

_HUNK = rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@ ?(.*)"
_DATE = rb"\d{4}-\d\d-\d\d \d\d:\d\d|[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d \d\d:\d\d"
# A tab ends the name, but a terminal or an editor may have made spaces of it.
_NAME_END = rb"\t| (?=%s|\((?:revision \d+|working copy|nonexistent)\)\s*$)" % _DATE
# How svn says "no such file", and how `diff -N` and hg do, in any time zone.
_ABSENT = (
    rb"\((nonexistent|revision 0)\)|(1970-01-01|1969-12-31) \d\d:\d\d:00"
    rb"|(Thu Jan [ 0]1|Wed Dec 31) \d\d:\d\d:00 19(70|69)"
)
_NEXT_PART = (b"@@", b"diff ", b"Index: ", b"```")


@lru_cache(maxsize=256)  # a file that several fixes change has each pair parsed twice
def parse_pair(data: bytes, source: str, *, recount: bool = False) -> tuple[Hunk, ...]:
    """The hunks of a pair's .diff, which is for one file and has nothing after them.

    `recount` is for one that was edited by hand: it ignores how many new lines each hunk
    claims. The old lines are still counted, so a truncated hunk is still refused.
    """
    reader = Reader.of(data, source)
    while not reader.at_file_header():
        if not reader.take():
            raise reader.error("expected a unified diff", 1)
    hunks = read_file_diff(reader, recount).hunks
    reader.skip_blank_lines()
    if reader.peek():
        raise reader.error("this line belongs to no hunk of the pair's one file")
    for hunk in hunks:
        old, new = hunk.lacking
        if old > CONTEXT or old != new:
            raise reader.error("the hunk is cut short", hunk.at)
    # Editors drop blank lines at the end. If these were not blank, the hunk won't fit.
    return tuple(with_blank_context(hunk, hunk.lacking[0]) for hunk in hunks)


def with_blank_context(hunk: Hunk, count: int) -> Hunk:
    return hunk._replace(lines=hunk.lines + (b" \n",) * count, lacking=(0, 0))


def read_file_diff(reader: Reader, recount: bool = False) -> FileDiff:
    """From its two header lines to the end of its last hunk."""
    at = reader.number
    headers = reader.take(), reader.take()
    hunks = []
    while _next_text(reader).startswith(b"@@"):
        reader.skip_blank_lines()
        hunks.append(_hunk(reader, headers[1].endswith(b"\r\n"), recount))
    diff = with_names(headers, hunks, at)
    # Only a pair of our own, for an empty file that comes or goes, is a header and no more.
    is_empty_file = not (diff.old and diff.new) and not _next_text(reader)
    if not (diff.old or diff.new) or not (hunks or is_empty_file):
        raise reader.error("the diff is cut off: this file has no name or no hunks", at)
    for hunk in hunks:
        if (not diff.old and hunk.old) or (not diff.new and hunk.reversed().old):
            raise reader.error("the hunk has lines on the side where there is no file", hunk.at)
    return diff


def with_names(headers: tuple[bytes, bytes], hunks: Sequence[Hunk], at: int) -> FileDiff:
    old = _side(headers[0], has_lines=any(hunk.start or hunk.old for hunk in hunks))
    new = _side(headers[1], has_lines=any(hunk.start or hunk.reversed().old for hunk in hunks))
    absent = None if old and new else _side(headers[bool(old)], has_lines=True)
    return FileDiff(old, new, at, tuple(hunks), absent=absent)


def _next_text(reader: Reader) -> bytes:
    ahead = 0
    while reader.peek(ahead).isspace():
        ahead += 1
    return reader.peek(ahead)


def _hunk(reader: Reader, crlf: bool, recount: bool) -> Hunk:
    at = reader.number
    match = re.match(_HUNK, reader.take())
    if not match:
        raise reader.error("the @@ header is malformed", at)
    old_left, new_left = int(match[2] or 1), int(match[3] or 1)
    start = max(int(match[1]) - bool(old_left), 0)
    lines = []
    while old_left or (reader.peek().startswith(b"+") if recount else new_left):
        line = reader.peek()
        if line in (b"\n", b"\r\n") and old_left:  # blank context whose space was stripped
            line = b" " + reader.take_content(crlf)
        elif line.startswith(b"--") and _has_ended(reader, old_left, new_left):
            break
        elif line.startswith((b" ", b"-", b"+")):
            line = reader.take_content(crlf)
        elif line.startswith((b"\xc2\xa0", b"\xa0")):
            raise reader.error("this line starts with a no-break space, as on a web page")
        else:
            break
        old_left -= not line.startswith(b"+")
        new_left -= not line.startswith(b"-")
        if old_left < 0 or (new_left < 0 and not recount):
            raise reader.error("the hunk's lines do not agree with its @@ header", at)
        lines.append(line)
    is_closed = reader.peek().startswith(_NEXT_PART) or reader.at_file_header()
    lacking = old_left, old_left if recount else new_left
    hunk = Hunk(start, tuple(lines), at, match[4], lacking, is_closed)
    if not recount and all(line.startswith(b" ") for line in lines):
        raise reader.error("the hunk is cut short, or changes nothing", at)
    return hunk


def _has_ended(reader: Reader, old_left: int, new_left: int) -> bool:
    """A hunk whose counts are too high must not take a file header or a mail's signature."""
    if reader.peek().rstrip() == b"--":
        return bool(re.match(rb"\d+\.\d", reader.peek(1)))
    if not (reader.at_file_header() and reader.peek(2).startswith(b"@@ -")):
        return False
    # These could also be a hunk's last two lines, which change "-- x" to "++ x".
    return (old_left, new_left) != (1, 1) or bool(re.search(rb"/|\.\w", reader.peek(1)))


def _side(header: bytes, *, has_lines: bool) -> str | None:
    is_one_word = len(header.split()) == 2
    text, *remark = [header[4:]] if is_one_word else re.split(_NAME_END, header[4:], maxsplit=1)
    name = file_name(text.rstrip())
    absent = name == "/dev/null" or (remark and not has_lines and re.search(_ABSENT, remark[0]))
    return None if absent else name
