"""Find the edits between two versions of a file."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher

from raypatch.diffs.model import Edit

# difflib is quadratic in lines that repeat. Past this many, a longer diff beats a long wait.
_EXACT_UP_TO = 5000


def compare(old: Sequence[bytes], new: Sequence[bytes]) -> list[Edit]:
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _EXACT_UP_TO)
    return [
        Edit(head + old_start, tuple(old[old_start:old_end]), tuple(new[new_start:new_end]))
        for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes()
        if kind != "equal"
    ]


def _common_length(old: Sequence[bytes], new: Sequence[bytes]) -> int:
    differences = (at for at, (one, other) in enumerate(zip(old, new)) if one != other)
    return next(differences, min(len(old), len(new)))
