"""Which applied fixes wrote the lines that a log's tracebacks pass through."""

from __future__ import annotations

from collections.abc import Mapping

from raypatch.node.catalog.pairs import hunks_of
from raypatch.node.diffs.model import edits_of
from raypatch.node.explain.logs import Frame, Sighting
from raypatch.node.target.survey import Survey


def fixes_that_wrote(frames: Mapping[Frame, Sighting], survey: Survey) -> dict[str, Sighting]:
    """Lines go by their text, since a log may come from a node that has other fixes."""
    found: dict[str, Sighting] = {}
    for fix in survey.state.fixes:
        for pair in fix.pairs:
            if seen := {frame: each for frame, each in frames.items() if frame.path == pair.path}:
                added = {line.strip() for edit in edits_of(hunks_of(pair)) for line in edit.new}
                added -= set(map(bytes.strip, (survey.stock(pair.path) or b"").splitlines()))
                for frame, sighting in seen.items():
                    if frame.code in added:
                        found.setdefault(fix.name, sighting)
    return found
