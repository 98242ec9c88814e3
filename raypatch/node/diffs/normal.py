"""Parse a normal diff. Nothing else passes, since `patch` would run an ed script."""

from __future__ import annotations

import re

from raypatch.node.diffs.lines import Reader
from raypatch.node.diffs.model import Hunk

COMMAND = rb"(\d{1,9})(?:,(\d{1,9}))?([acd])(\d{1,9})(?:,(\d{1,9}))?\s*$"


def parse_normal(data: bytes, source: str) -> list[Hunk]:
    reader = Reader.of(data, source)
    hunks = []
    reader.skip_blank_lines()
    while reader.peek():
        hunks.append(read_hunk(reader))
        reader.skip_blank_lines()
    return hunks


def read_hunk(reader: Reader) -> Hunk:
    at = reader.number
    header = reader.take()
    match = re.match(COMMAND, header)
    if not match:
        raise reader.error("expected a normal diff's command, such as 12c12", at)
    crlf = header.endswith(b"\r\n")
    command = match[3]
    start = int(match[1]) - (command != b"a")
    old_count = int(match[2] or match[1]) - start
    new_count = 0 if command == b"d" else int(match[5] or match[4]) - int(match[4]) + 1
    if start < 0 or (old_count < 1 if command != b"a" else old_count) or new_count < 0:
        raise reader.error("the command's line numbers are impossible", at)
    lines = [b"-" + _content(reader, b"<", crlf) for _ in range(old_count)]
    if command == b"c" and reader.take().rstrip() != b"---":
        raise reader.error('the hunk lacks its "---" line', at)
    lines += [b"+" + _content(reader, b">", crlf) for _ in range(new_count)]
    return Hunk(start, tuple(lines), at)


def _content(reader: Reader, mark: bytes, crlf: bool) -> bytes:
    if reader.peek().startswith(mark + b" "):
        return reader.take_content(crlf)[2:]
    if reader.peek().rstrip(b"\r\n") == mark:  # a blank line whose space was stripped
        return reader.take_content(crlf)[1:]
    raise reader.error(f'the hunk is cut short: expected a line that starts with "{mark.decode()}"')
