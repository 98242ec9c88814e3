"""Parse unified diffs: plain, git's, and git's mails."""

from __future__ import annotations

import re

from raypatch.diffs.lines import Reader, file_name
from raypatch.diffs.mail import MAIL_START, check_whole, read_message
from raypatch.diffs.model import FileDiff, Hunk
from raypatch.diffs.remarks import BINARY, check_remarks, read_remark
from raypatch.diffs.render import CONTEXT

_HUNK = rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@ ?(.*)"
_GIT_HEADER = (
    rb"(index|(?:old|new|new file|deleted file) mode|(?:dis)?similarity index"
    rb"|(?:rename|copy) (?:from|to)|Binary files|GIT binary) (.*)"
)
_EPOCH = rb"\t(1970-01-01|1969-12-31) \d\d:\d\d:00"  # how `diff -N` says "absent", in any zone


def parse_unified(data: bytes, source: str) -> list[FileDiff]:
    """Each file's changes, in order. Only a series' cover letter has none."""
    reader = Reader(data, source)
    found: list[FileDiff] = []
    remarks: dict[int, bytes] = {}
    mail, before_mail = None, 0
    while reader.peek():
        line = reader.peek()
        if line.startswith(b"diff --git "):
            found.append(_git_file(reader))
        elif reader.at_file_header():
            found.append(_plain_file(reader))
        elif re.match(MAIL_START, line):
            mail, before_mail = read_message(reader), len(found)
        elif line.startswith((b"@@ -", b"@@@ -", b"diff --cc ")) or line.rstrip() == b"*" * 15:
            raise reader.error("this is a merge or context diff, or a hunk with no file header")
        elif omitted := read_remark(reader):
            found.append(omitted)
        else:
            remarks[reader.number - 1] = line.rstrip()
    if mail and mail.is_cover_letter and not found:
        return []
    if not found:
        start = data[:512].lstrip().lower()
        what = "a web page" if b"<html" in start or b"<!doctype" in start else "something else"
        raise reader.error(f"expected a unified diff, but found {what if start else 'nothing'}", 1)
    if mail:
        check_whole(reader, mail, found[before_mail:], remarks)
    check_remarks(reader, remarks, found)
    return found


def parse_pair(data: bytes, source: str, *, recount: bool = False) -> tuple[Hunk, ...]:
    """The hunks of a pair's .diff, which is for one file and has nothing after them.

    `recount` is for one that was edited by hand: it ignores how many new lines each hunk
    claims. The old lines are still counted, so a truncated hunk is still refused.
    """
    reader = Reader(data, source)
    while not reader.at_file_header():
        if not reader.take():
            raise reader.error("expected a unified diff", 1)
    hunks = _plain_file(reader, recount).hunks
    if reader.peek():
        raise reader.error("this line belongs to no hunk of the pair's one file")
    return hunks


def _git_file(reader: Reader) -> FileDiff:
    at = reader.number
    both = reader.take()[len(b"diff --git ") :].rstrip()
    headers = {}
    while match := re.match(_GIT_HEADER, reader.peek()):
        headers[match[1]] = match[2].rstrip()
        reader.take()
    # Without a rename the two names are equally long, whatever spaces they hold.
    name = file_name(both[len(both) // 2 + 1 :])
    created, deleted = b"new file mode" in headers, b"deleted file mode" in headers
    diff = FileDiff(None if created else name, None if deleted else name, at)
    has_header = reader.at_file_header()
    if has_header:
        diff = _plain_file(reader)._replace(at=at)
    if created or deleted:
        first = file_name(both[: len(both) // 2])
        diff = diff._replace(absent=name if deleted and has_header else first)
    for move in (b"rename", b"copy"):
        if move + b" from" in headers and move + b" to" in headers:
            old, new = file_name(headers[move + b" from"]), file_name(headers[move + b" to"])
            diff = diff._replace(old=old, new=new, move=move.decode())
    if b"Binary files" in headers or b"GIT binary" in headers:
        return diff._replace(obstacle=BINARY)
    if b"new mode" in headers or headers.get(b"new file mode", b"100644") != b"100644":
        return diff._replace(obstacle="a fix cannot set a file's mode, or make a link")
    empty_file = (created or deleted) and b"e69de29" in headers.get(b"index", b"e69de29")
    pure_move = diff.move and headers.get(b"similarity index", b"100%") == b"100%"
    if not diff.hunks and (has_header or not (empty_file or pure_move)):
        raise reader.error("the diff is cut off: this file has no hunks", at)
    return diff


def _plain_file(reader: Reader, recount: bool = False) -> FileDiff:
    at = reader.number
    old_line, new_line = reader.take(), reader.take()
    hunks = []
    while reader.peek().startswith(b"@@"):
        hunks.append(_hunk(reader, new_line.endswith(b"\r\n"), recount))
        reader.skip_blank_lines()
    rest = reader.peek()
    signature = rest.rstrip() == b"--"
    if rest.startswith((b"+", b"-", b" ")) and not signature and not reader.at_file_header():
        raise reader.error("the hunk has more lines than its @@ header counts")
    old = _side(old_line, has_lines=any(hunk.old or hunk.start for hunk in hunks))
    new = _side(new_line, has_lines=any(hunk.reversed().old or hunk.start for hunk in hunks))
    absent = None if old and new else _side(new_line if old else old_line, has_lines=True)
    # Only a pair of our own, for an empty file that comes or goes, is a header and no more.
    if not (old or new) or (not hunks and ((old and new) or rest)):
        raise reader.error("the diff is cut off: this file has no name or no hunks", at)
    return FileDiff(old, new, at, tuple(hunks), absent=absent)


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
        if line in (b"\n", b"\r\n"):  # blank context whose space was stripped
            line = b" " + reader.take_content(crlf)
        elif line.startswith((b" ", b"-", b"+")):
            line = reader.take_content(crlf)
        elif old_left <= CONTEXT and (recount or old_left == new_left):
            # Editors drop blank lines at the end. If these were not blank, the hunk won't fit.
            line = b" \n"
        else:
            raise reader.error("the hunk is cut short", at)
        old_left -= not line.startswith(b"+")
        new_left -= not line.startswith(b"-")
        if old_left < 0 or (new_left < 0 and not recount):
            raise reader.error("the hunk's lines do not agree with its @@ header", at)
        lines.append(line)
    hunk = Hunk(start, tuple(lines), at, match[4])
    if not hunk.edits() and not recount:
        raise reader.error("the hunk is cut short, or changes nothing", at)
    return hunk


def _side(header: bytes, *, has_lines: bool) -> str | None:
    name = file_name(header[4:].split(b"\t")[0].rstrip())
    absent = name == "/dev/null" or (not has_lines and re.search(_EPOCH, header))
    return None if absent else name
