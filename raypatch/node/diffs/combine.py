"""Merge the edits that several fixes make to one stock file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from raypatch.errors import PatchError
from raypatch.node.diffs.model import Edit, collide


def overlap_error(first: str, second: str, where: str) -> PatchError:
    return PatchError(
        f"The fixes {first} and {second} overlap {where}.",
        f"Add --skip {first} or --skip {second}. To have both changes, first copy the skipped "
        "fix's change into the other with `edit`.",
    )


def combine(edits_by_fix: Mapping[str, Sequence[Edit]], file: str) -> list[Edit]:
    """All edits in order. Fixes whose changed lines overlap are refused."""
    named = sorted(
        ((edit, name) for name, edits in edits_by_fix.items() for edit in edits),
        key=lambda item: (item[0].start, item[0].end),
    )
    for (first, first_name), (second, second_name) in zip(named, named[1:]):
        if first_name != second_name and collide(first, second):
            where = f"in {file}, at {' and '.join(dict.fromkeys(map(_lines, (first, second))))}"
            raise overlap_error(first_name, second_name, where)
    return [edit for edit, _ in named]


def _lines(edit: Edit) -> str:
    return f"lines {edit.start + 1}-{edit.end}" if len(edit.old) > 1 else f"line {edit.start + 1}"
