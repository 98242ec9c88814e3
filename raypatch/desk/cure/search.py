"""Searches that take few runs. They know nothing of Ray."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
MOST_SKIPS, MOST_GROUPS, MOST_RETRIES, FIRST_GROUP, FEW = 8, 24, 10, 4, 12


def nearest(items: Sequence[T], test: Callable[[T], bool | None]) -> tuple[T | None, T] | None:
    """The first item that passes, after the last one before it that fails, if there is one.

    `test` gives None if it cannot tell. The items after such a one seldom can, so those before
    it are tried first.
    """
    failing, passing, at = -1, len(items), len(items) - 1
    skipped: set[int] = set()
    while items and len(skipped) < MOST_SKIPS:
        result = test(items[at])
        if result is None:
            skipped.add(at)
        elif result:
            passing = at
        else:
            failing = at
        untried = [each for each in range(failing + 1, passing) if each not in skipped]
        if not untried:
            break
        limit = min((each for each in skipped if each > failing), default=passing)
        untried = [each for each in untried if each < limit] or untried
        at = untried[len(untried) // 2]
    if passing == len(items):
        return None
    return items[failing] if failing >= 0 else None, items[passing]


def fewest(items: Sequence[T], suffices: Callable[[list[T]], bool | None]) -> list[T]:
    """All the items suffice, and none do not. Gives some that suffice, preferring early ones."""
    kept: list[T] = []
    rest = list(items)
    while rest and not (kept and suffices(kept)):
        too_few, enough = 0, len(rest)
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if suffices([*kept, *rest[:middle]]):
                enough = middle
            else:
                too_few = middle
        kept.append(rest[enough - 1])
        rest = rest[: enough - 1]
    return kept


def without_needless(items: Sequence[T], suffices: Callable[[list[T]], bool | None]) -> list[T]:
    """Like `fewest`, but it takes fewer tests where the items are few and many are needed."""
    if len(items) > FEW:
        return fewest(items, suffices)
    kept = list(items)
    for item in reversed(items):
        rest = [each for each in kept if each is not item]
        kept = rest if rest and suffices(rest) else kept
    return kept


def some_that_suffice(
    ranked: Sequence[T],
    suffices: Callable[[list[T]], bool | None],
    is_suspect: Callable[[T], bool] = lambda _: False,
    lacking: Callable[[], list[T]] = list,
) -> list[T]:
    """For items of which some spoil a test, which then gives None. Empty if none are found.

    Ever larger groups are added to those that did no harm. A group that spoils is tried without
    those that `is_suspect` then names, or else in halves. Those that were set aside are tried
    again at the end, each with the items that `lacking` names after it has spoiled a test.
    """
    groups, start = [], 0
    while start < len(ranked):
        groups.append(list(ranked[start : 2 * start + FIRST_GROUP]))
        start += len(groups[-1])
    harmless: list[T] = []
    aside: list[T] = []
    tests = 0
    while groups and tests < MOST_GROUPS:
        aside += filter(is_suspect, groups[0])
        if not (group := [each for each in groups.pop(0) if each not in aside]):
            continue
        tests += 1
        result = suffices([*group, *harmless])
        if result:
            return fewest([*group, *harmless], suffices)
        if result is not None:
            harmless += group
        elif any(map(is_suspect, group)):
            groups.insert(0, group)
        elif len(group) > 1:
            groups[:0] = [group[: len(group) // 2], group[len(group) // 2 :]]
        else:
            aside += group
    return _once_more(sorted(aside, key=ranked.index), harmless, suffices, lacking)


def _once_more(
    aside: list[T],
    harmless: list[T],
    suffices: Callable[[list[T]], bool | None],
    lacking: Callable[[], list[T]],
) -> list[T]:
    groups, tests = [[each] for each in aside], 0
    while groups and tests < MOST_RETRIES:
        group, tests = groups.pop(0), tests + 1
        result = suffices([*group, *harmless])
        if result:
            return fewest([*group, *harmless], suffices)
        if result is None and len(group) < FIRST_GROUP and (more := lacking()):
            groups.insert(0, [*group, *more])
    # They may only need each other.
    return fewest([*aside, *harmless], suffices) if aside and suffices([*aside, *harmless]) else []
