"""Split the input into commits, and tell each one's message from its change.

A message may quote a diff, which must never be installed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from raypatch.desk.importing.forms.leftovers import Found, no_diff_error, refuse_other_formats
from raypatch.desk.importing.forms.mail import open_mail
from raypatch.desk.importing.forms.scan import Scan, starts_diff, wrapped_block
from raypatch.node.diffs.lines import Reader, diff_error
from raypatch.node.diffs.model import FileDiff

_MAIL = rb"From ([0-9a-f]{40,64} |\S+ +[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d )"
_MAIL_FIELD = rb"(?i)(From|Subject|Received|Return-Path|MIME-Version|Message-ID|Content-Type): "
_LOG = rb"commit [0-9a-f]{7,64}\b|changeset: +\d+:[0-9a-f]{12}|r\d+ \| .* \| "
_EXPORT = rb"# HG changeset patch"
_KINDS = ("mail", "log", "export")
_FENCE = rb"(```+|~~~+) *([\w+-]*)\s*$"
_FIELD = rb"[\w-]+:\s"
_SUMMARY = rb" \d{1,9} files? changed"
_FILE_COUNT = rb" \S.*\| +(\d|Bin)"


def read_diffs(data: bytes, source: str) -> Found:
    refuse_other_formats(data, source)
    found = Found()
    try:
        _read(Reader.of(data, source), found)
    except RecursionError:
        raise diff_error(source, 1, "its mails or quotations are nested too deeply") from None
    if not (found.diffs or found.has_cover_letter):
        raise no_diff_error(data, source)
    return found


def _read(reader: Reader, found: Found) -> None:
    while reader.peek():
        kind = _kind(reader, 0) or ("mail" if _has_mail_header(reader) else "")
        part = _up_to_next_commit(reader, 1, ("mail",) if kind == "mail" else _KINDS)
        found.is_log |= kind == "log"
        if kind == "mail":
            _read_mail(part, found, is_last=not reader.peek())
        elif kind:
            _read_commit(part, found, is_mail=False)
        else:
            Scan(part, found, _read).run()


def _up_to_next_commit(reader: Reader, length: int, kinds: Sequence[str]) -> Reader:
    while reader.peek(length) and _kind(reader, length) not in kinds:
        length += 1
    return reader.split_off(length)


def _kind(reader: Reader, ahead: int) -> str:
    """The kind of commit that starts at that line, if one does."""
    line, following = reader.peek(ahead), reader.peek(ahead + 1)
    if re.match(_MAIL, line) and (re.match(_FIELD, following) or not following.strip()):
        return "mail"
    if re.match(_LOG, line) and (re.match(_FIELD, following) or line.startswith(b"r")):
        return "log"
    if re.match(rb"[0-9a-f]{7,64} ", line) and re.match(rb"diff --git |" + _FILE_COUNT, following):
        return "log"  # git log --oneline
    return "export" if re.match(_EXPORT, line) else ""


def _has_mail_header(reader: Reader) -> bool:
    """As a mail program saves a message, with no mailbox line before it."""
    length = 0
    while re.match(_FIELD + (rb"|[ \t]+\S" if length else b""), reader.peek(length)):
        length += 1
    fields = sum(bool(re.match(_MAIL_FIELD, reader.peek(ahead))) for ahead in range(length))
    return fields > 1 and reader.peek(length).isspace()


def _read_mail(reader: Reader, found: Found, *, is_last: bool) -> None:
    at, before = reader.number, len(found.diffs)
    subject, body = open_mail(reader)
    title = re.sub(r"^\[[^]]*PATCH[^]]*\]|\*+ SUBJECT HERE \*+", "", subject).strip()
    found.subject = found.subject or title
    if re.match(r"\[[^]]*\b0+/\d+\]", subject):
        found.has_cover_letter = True
        _set_aside(body.split_off(_after_signature(body.rest())), found)
        _read(body, found)
        return
    # A message may name other commits as a log does, so none begins before the message ends.
    lines = body.rest()
    first_diff = next((n for n, line in enumerate(lines) if line.startswith(b"diff ")), len(lines))
    summary = max(_summary_lines(lines[:first_diff]), default=0)
    _read_commit(_up_to_next_commit(body, summary, _KINDS), found, is_mail=True)
    _read(body, found)  # commits that were attached to it
    if len(found.diffs) == before:
        if summary or (is_last and not any(map(_is_signature, lines))):
            raise reader.error("the mail is cut off: this commit has no diff", at)
        found.warnings.append(f"{reader.source}:{at}: this commit has no diff.")


def _read_commit(reader: Reader, found: Found, *, is_mail: bool) -> None:
    at, lines, before = reader.number, reader.rest(), len(found.diffs)
    summaries = _summary_lines(lines)
    summary = summaries[-1] if summaries else None
    if any(map(_is_signature, lines[summaries[0] : summary] if summaries else ())):
        problem = "this commit holds two mails' diffs, and its message may only quote the first"
        raise reader.error(problem, at + summaries[0])
    separator = _bare_separator(lines) if summary is None else summary
    start = _first_unquoted_diff(lines, separator)
    if start is None and is_mail and separator is None:
        Scan(reader, found, _read).run()  # a letter, whose only diffs are fenced or indented
        return
    _set_aside(reader.split_off(len(lines) if start is None else start), found)
    signed = _after_signature(reader.rest())
    Scan(reader.split_off(signed), found, _set_aside, is_one_block=separator is None).run()
    if summary is not None and not any(map(_is_signature, lines[summary:])):
        _check_whole(reader, lines[summary], at + summary, found.diffs[before:])
    Scan(reader, found, _read).run()


def _summary_lines(lines: Sequence[bytes]) -> list[int]:
    """git ends a message with "---", a count for each file, and a line that sums them up."""
    separator, found = None, []
    for at, line in enumerate(lines):
        if line.rstrip() == b"---" or line.startswith(b"@@"):
            separator = None if line.startswith(b"@@") else at
        elif separator is not None and re.match(_SUMMARY, line):
            found += [at] if at == separator + 1 or re.match(_FILE_COUNT, lines[at - 1]) else []
    return found


def _bare_separator(lines: Sequence[bytes]) -> int | None:
    """The last "---" before a diff, unless it is a hunk's line that removes "--"."""
    reader, separator, found, old_left = Reader([*lines], "", 0), None, None, 0
    while line := reader.peek():
        if hunk := re.match(rb"@@ -\d+(?:,(\d{1,9}))? ", line):
            old_left = int(hunk[1] or 1)
        elif old_left and (line.startswith((b" ", b"-", b"+", b"\\")) or line.isspace()):
            old_left -= not line.startswith((b"+", b"\\"))
        elif separator is not None and starts_diff(reader):
            found, separator = separator, None
        elif not line.isspace():
            separator, old_left = reader.number if line.rstrip() == b"---" else None, 0
        reader.take()
    return found


def _first_unquoted_diff(lines: Sequence[bytes], separator: int | None) -> int | None:
    """With nothing to end the message, a diff of git's own form goes before any other."""
    reader = Reader([*lines[separator:]], "", separator or 0)
    has_gits = separator is None and any(line.startswith(b"diff --git ") for line in lines)
    openings = (b"diff --git ", b"Index: ") if has_gits else (b"",)
    fences = (re.match(_FENCE, line) for line in lines)
    closers = {at: fence[1] for at, fence in enumerate(fences) if fence and not fence[2]}
    while reader.peek():
        at = reader.number
        if starts_diff(reader) and reader.peek().startswith(openings):
            return at
        if fence := re.match(_FENCE, reader.take()):  # one that is never closed is just a line
            ends = (n for n, marks in closers.items() if n > at and marks.startswith(fence[1]))
            reader.split_off(next(ends, at) - at)
    return None


def _is_signature(line: bytes) -> bool:
    return line.rstrip() == b"--"


def _after_signature(lines: Sequence[bytes]) -> int:
    """Where git's mail ends, so that whatever was appended to it is read as other text."""
    versions = (n for n in range(1, len(lines)) if re.match(rb"\d+\.\d", lines[n]))
    return next((n + 1 for n in versions if _is_signature(lines[n - 1])), len(lines))


def _set_aside(message: Reader, found: Found) -> None:
    while message.peek():
        at = message.number
        if starts_diff(message) or wrapped_block(message) or message.take().startswith(b"@@ -"):
            problem = "this diff is only quoted in a commit's message, so it was not imported"
            found.warnings.append(f"{message.source}:{at}: {problem}.")
            return


def _check_whole(reader: Reader, summary: bytes, at: int, diffs: list[FileDiff]) -> None:
    """A mail that is cut between two hunks is a sound diff. Only its summary tells."""
    files, *lines = map(int, re.findall(rb"\d{1,9}", summary))
    marks = (line[:1] for diff in diffs for hunk in diff.hunks for line in hunk.lines)
    is_lacking = sum(mark != b" " for mark in marks) < sum(lines)
    # `git format-patch -D` counts the lines of a deleted file, and leaves them out.
    if len(diffs) < files or (is_lacking and all(diff.new or diff.hunks for diff in diffs)):
        problem = "the mail is cut off: it has fewer changes than this line counts"
        raise reader.error(f"{problem}. If you took the rest out, delete the line too", at)
