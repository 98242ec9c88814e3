"""What reading a diff gives."""

from __future__ import annotations

from raypatch.node.diffs.model import FileDiff


class Found:
    """It is filled in as the input is read."""

    def __init__(self) -> None:
        self.diffs: list[FileDiff] = []
        self.warnings: list[str] = []
        """What looked like part of a change and was not used, each with its file and line."""
        self.subject = ""
        """Of the first mail that has one."""
        self.is_log = False
        """It is the output of a log command, which may have the newest commit first."""
        self.has_cover_letter = False
