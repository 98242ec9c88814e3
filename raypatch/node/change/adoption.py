"""Recognise a hand-edited file that holds exactly what some of the selected fixes make of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations, islice

from raypatch.errors import PatchError
from raypatch.node.catalog.model import Pair
from raypatch.node.catalog.pairs import combined_edits
from raypatch.node.diffs.model import invert, splice, split_lines
from raypatch.node.target.survey import MODIFIED, OUTDATED, Seen, Survey

_MOST_TRIES = 256


def adopted(
    seen: Seen, wanted: Mapping[str, Pair], applied: Mapping[str, Pair], survey: Survey
) -> Seen:
    """Such a file is ours to change, since the fixes hold the edit. Any other stays modified.

    Taking the fixes back out must give the stock hash, which also recovers the stock file.
    """
    if seen.state != MODIFIED:
        return seen
    for pairs in islice(_mixes(wanted, applied), _MOST_TRIES):
        with suppress(PatchError):  # these overlap
            edits = combined_edits(pairs)
            stock = splice(split_lines(seen.content), invert(edits))
            exists = all(pair.result for pair in pairs.values())
            is_whole = seen.content == (splice(split_lines(stock), edits) if exists else None)
            original = stock if stock or seen.stock_hash else None
            if is_whole and survey.offer_stock(seen.path, original):
                return survey.file(seen.path)._replace(state=OUTDATED)
    return seen


def _mixes(wanted: Mapping[str, Pair], applied: Mapping[str, Pair]) -> Iterator[dict[str, Pair]]:
    """The applied pairs, with one or more of those that are new to this file."""
    new = [n for n, pair in wanted.items() if n not in applied or applied[n].result != pair.result]
    for size in range(1, len(new) + 1):
        for names in combinations(new, size):
            yield {**applied, **{name: wanted[name] for name in names}}
