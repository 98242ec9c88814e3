"""Parse unified diffs: plain, git's, and git's mails."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping

from raypatch.diffs.lines import Reader
from raypatch.diffs.model import Hunk
from raypatch.diffs.render import CONTEXT
from raypatch.hints import NamedTuple

_HUNK = rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@ ?(.*)"
_GIT_HEADER = (
    rb"(index|(?:old|new|new file|deleted file) mode|(?:dis)?similarity index"
    rb"|(?:rename|copy) (?:from|to)|Binary files|GIT binary) (.*)"
)
_EPOCH = rb"\t(1970-01-01|1969-12-31) \d\d:\d\d:00"  # how `diff -N` says "absent", in any zone
_MAIL = rb"From [0-9a-f]{40,64} "
_BINARY = "it is a binary file"


class FileDiff(NamedTuple):
    """What a diff does to one file. A name is None on the side where the file is absent."""

    old: str | None
    new: str | None
    at: int
    hunks: tuple[Hunk, ...] = ()
    move: str = ""
    """"rename" or "copy" where git says so. Other diffs' two names mean one file."""
    obstacle: str = ""
    """Why no pair can express this change, if none can."""
    absent: str | None = None
    """What the diff calls the file on the side that lacks it, which shows what is a prefix."""


class _Mail(NamedTuple):
    is_cover_letter: bool
    files: int = 0
    lines: int = 0
    """How many files and changed lines its summary counts, if it has one."""
    at: int = 0
    """The line of that summary."""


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
        elif _at_file_header(reader):
            found.append(_plain_file(reader))
        elif re.match(_MAIL, line):
            mail, before_mail = _commit_message(reader), len(found)
        elif line.startswith((b"@@ -", b"@@@ -", b"diff --cc ")) or line.rstrip() == b"*" * 15:
            raise reader.error("this is a merge or context diff, or a hunk with no file header")
        elif omitted := _remark(reader):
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
        _check_whole(reader, mail, found[before_mail:], remarks)
    _check_remarks(reader, remarks, found)
    return found


def parse_pair(data: bytes, source: str, *, recount: bool = False) -> tuple[Hunk, ...]:
    """The hunks of a pair's .diff, which is for one file and has nothing after them.

    `recount` is for one that was edited by hand: it ignores how many new lines each hunk
    claims. The old lines are still counted, so a truncated hunk is still refused.
    """
    reader = Reader(data, source)
    while not _at_file_header(reader):
        if not reader.take():
            raise reader.error("expected a unified diff", 1)
    hunks = _plain_file(reader, recount).hunks
    if reader.peek():
        raise reader.error("this line belongs to no hunk of the pair's one file")
    return hunks


def _at_file_header(reader: Reader) -> bool:
    return reader.peek().startswith(b"--- ") and reader.peek(1).startswith(b"+++ ")


def _commit_message(reader: Reader) -> _Mail:
    # A message may quote a diff, or start a line with "Only in".
    at, ended, mail = reader.number, False, _Mail(False)
    while not (reader.peek().startswith(b"diff --git ") or (ended and _at_file_header(reader))):
        line = reader.take()
        if not line and mail.is_cover_letter:
            break
        if not line:
            raise reader.error("the mail is cut off: this commit has no diff", at)
        if re.match(_MAIL, line):
            at, ended, mail = reader.number - 1, False, _Mail(False)
        elif re.match(rb"Subject: \[[^]]*\b0+/\d+\]", line):
            mail = mail._replace(is_cover_letter=True)
        elif ended and re.match(rb" \d{1,9} files? changed", line):
            files, *lines = map(int, re.findall(rb"\d{1,9}", line))
            mail = mail._replace(files=files, lines=sum(lines), at=reader.number - 1)
        ended = ended or line.rstrip() == b"---"
    return mail


def _check_whole(
    reader: Reader, last: _Mail, diffs: list[FileDiff], remarks: Mapping[int, bytes]
) -> None:
    """A mail that is cut between two hunks is a sound diff. Only its summary tells."""
    is_signed = any(at > last.at and line == b"--" for at, line in remarks.items())
    marks = (line[:1] for diff in diffs for hunk in diff.hunks for line in hunk.lines)
    lines = sum(mark != b" " for mark in marks)
    if (len(diffs) < last.files or lines < last.lines) and not is_signed:
        raise reader.error(
            "the mail is cut off: it has fewer changes than this line counts. "
            "If you took the rest out, delete the line too",
            last.at,
        )


def _remark(reader: Reader) -> FileDiff | None:
    """Text between files is skipped, unless it is `diff -r` naming a change that it left out."""
    at = reader.number
    line = reader.take().rstrip()
    if line.startswith(b"Only in ") and b": " in line:
        name = _name(line[len(b"Only in ") :].replace(b": ", b"/", 1))
        return FileDiff(name, name, at, obstacle="the diff lacks its content (use diff -ruN)")
    if line.startswith(b"Binary files ") and line.endswith(b" differ"):
        name = _name(line[: -len(b" differ")].rpartition(b" and ")[2])
        return FileDiff(name, name, at, obstacle=_BINARY)
    if match := re.match(
        rb"(?:File|Symbolic links) (.*?) (?:is a .* while file|and .* differ$)", line
    ):
        return FileDiff(_name(match[1]), _name(match[1]), at, obstacle="it is a link or a folder")
    if line.startswith((b"--- ", b"+++ ")) and b"/" in line and not reader.peek():
        raise reader.error("the diff is cut off in a file header", at)
    return None


def _check_remarks(reader: Reader, remarks: Mapping[int, bytes], found: list[FileDiff]) -> None:
    """`diff -r` makes those remarks in the user's language, but always names a compared folder."""
    if not any(re.match(rb"diff .*(?<= )(-[a-zA-Z]*r|--recursive)", x) for x in remarks.values()):
        return
    names = (name for diff in found for name in (diff.old, diff.new, diff.absent) if name)
    tops = "|".join({re.escape(re.sub(r"(?<=.)/.*", "", name)) for name in names})
    folder = rf"(?<![\w./-])({tops})(?![\w.-])"
    # "Only in FOLDER: NAME", or "Binary files FOLDER/NAME and FOLDER/NAME differ".
    remark = re.compile(rf"{folder}(/.*| ?|[^ -~].*)([:\uff1a] ?\S|{folder}/)", re.ASCII)
    for at, line in remarks.items():
        if not line.startswith(b"diff ") and remark.search(_name(line[:1000])):
            raise reader.error(
                "this seems to name a change that the diff lacks. "
                "Use LC_ALL=C diff -ruN, or if it is a comment, delete it",
                at,
            )


def _git_file(reader: Reader) -> FileDiff:
    at = reader.number
    both = reader.take()[len(b"diff --git ") :].rstrip()
    headers = {}
    while match := re.match(_GIT_HEADER, reader.peek()):
        headers[match[1]] = match[2].rstrip()
        reader.take()
    # Without a rename the two names are equally long, whatever spaces they hold.
    name = _name(both[len(both) // 2 + 1 :])
    created, deleted = b"new file mode" in headers, b"deleted file mode" in headers
    diff = FileDiff(None if created else name, None if deleted else name, at)
    has_header = _at_file_header(reader)
    if has_header:
        diff = _plain_file(reader)._replace(at=at)
    if created or deleted:
        first = _name(both[: len(both) // 2])
        diff = diff._replace(absent=name if deleted and has_header else first)
    for move in (b"rename", b"copy"):
        if move + b" from" in headers and move + b" to" in headers:
            old, new = _name(headers[move + b" from"]), _name(headers[move + b" to"])
            diff = diff._replace(old=old, new=new, move=move.decode())
    if b"Binary files" in headers or b"GIT binary" in headers:
        return diff._replace(obstacle=_BINARY)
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
    if rest.startswith((b"+", b"-", b" ")) and not signature and not _at_file_header(reader):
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
    name = _name(header[4:].split(b"\t")[0].rstrip())
    absent = name == "/dev/null" or (not has_lines and re.search(_EPOCH, header))
    return None if absent else name


def _name(text: bytes) -> str:
    if len(text) > 1 and text.startswith(b'"') and text.endswith(b'"'):
        text = re.sub(rb'\\([0-3][0-7]{2}|[tn"\\])', _unescape, text[1:-1])
    return text.decode(errors="surrogateescape")


def _unescape(match: re.Match[bytes]) -> bytes:
    return codecs.decode(match[0], "unicode_escape").encode("latin-1")
