"""Read and change the line numbers of a unified diff that raypatch wrote, without parsing it."""

from __future__ import annotations

import re
from collections.abc import Sequence

_HEADER = re.compile(rb"(?m)^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@")


def hunk_lines(diff: bytes) -> tuple[int, ...]:
    return tuple(int(match[1]) for match in _HEADER.finditer(diff))


def without_lines(diff: bytes) -> bytes:
    """Equal for two diffs that make the same change at different lines."""
    return _HEADER.sub(b"@@", diff)


def at_lines(diff: bytes, lines: Sequence[int]) -> bytes:
    """The diff with each hunk at its new line."""
    remaining = iter(lines)

    def moved(match: re.Match[bytes]) -> bytes:
        old = next(remaining, int(match[1]))
        new = max(int(match[3]) + old - int(match[1]), 0)
        return b"@@ -%d%s +%d%s @@" % (old, match[2] or b"", new, match[4] or b"")

    return _HEADER.sub(moved, diff)
