"""Find the fewest definitions whose change between two releases makes the command pass."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from raypatch.desk.cure.changes import Change, Difference, can_go, mark_of, ranked
from raypatch.desk.cure.failure import frames_in
from raypatch.desk.cure.hunks import parts_of
from raypatch.desk.cure.mixer import Mixer, innermost
from raypatch.desk.cure.renames import with_old_names
from raypatch.desk.cure.runner import Runner
from raypatch.desk.cure.search import some_that_suffice, without_needless
from raypatch.desk.source.source import Place, Source
from raypatch.node.diffs.model import Edit, splice, split_lines

_NEAREST_FRAMES, _MOST_TAKEN_APART = 2, 3


class UnsteadyError(Exception):
    """A Ray gave another verdict than it gave before."""


def locate(
    failing: Source, passing: Source, runner: Runner, clues: bytes, likely: Sequence[Place] = ()
) -> tuple[Difference, list[Change]]:
    """The list is empty if no change of Python code was found that does it.

    `likely` are places of the passing release that are known to have a part in it.
    """
    forward = Difference(failing, passing)
    known = forward.in_files((place.path for place in likely), likely.__contains__)
    if known and Mixer(forward, runner).passes_with(known):
        return forward, known
    paths = runner.imported(failing) | runner.imported(passing)
    candidates = _that_ran(forward, paths, runner, clues)
    near = {place.path for place in likely}
    candidates.sort(key=lambda each: (each.new not in likely, each.new.path not in near))
    for some in (_raising(candidates, clues), candidates):
        if found := _whole_or_in_part(some, Mixer(forward, runner)):
            return forward, found
    # The cure may lean on much else that changed. Then undo changes until the failure returns.
    undoing = {
        Change(each.old, each.new, each.after, each.before, each.is_function): each
        for each in candidates
        if each.old and each.after
    }
    runner.word_alike(passing, failing)
    found = Mixer(Difference(passing, failing), runner).some_that_give(False, list(undoing))
    return forward, [undoing[each] for each in found]


def shrunk(found: Sequence[Change], difference: Difference, runner: Runner) -> list[Change]:
    """The same changes, each with only the hunks that the failing release needs to pass."""
    return _fewest_hunks(found, Mixer(difference, runner)) or list(map(_under_old_names, found))


def _raising(candidates: list[Change], clues: bytes) -> list[Change]:
    """Those at the end of a traceback. Ray often raises an error again, far from its cause."""
    tracebacks = clues.decode(errors="replace").split("Traceback (most recent call last)")
    ends = (innermost(candidates, frames_in(each)[:_NEAREST_FRAMES]) for each in tracebacks)
    return list(dict.fromkeys(change for end in ends for change in end))


def _whole_or_in_part(candidates: list[Change], mixer: Mixer) -> list[Change]:
    """One function may have both the cure and part of a refactor, which spoils its runs."""
    if found := mixer.some_that_give(True, candidates):
        return found
    spoiling = [c for c in candidates if c.old and c.is_function and c not in mixer.harmless]
    parts = (_fewest_hunks([change], mixer) for change in spoiling[:_MOST_TAKEN_APART])
    return next(filter(None, parts), [])


def _fewest_hunks(changes: Sequence[Change], mixer: Mixer) -> list[Change]:
    """Empty if none are found with which the failing release passes."""
    found = list(map(_under_old_names, changes))
    hunks = [(change, part) for change in found for part in parts_of(change.before, change.after)]

    def made_of(some: list[tuple[Change, frozenset[Edit]]]) -> list[Change]:
        edits = {
            change: sorted({e for c, part in some if c == change for e in part}) for change in found
        }
        texts = {c: splice(split_lines(c.before), own) for c, own in edits.items() if own}
        return [change._replace(after=text) for change, text in texts.items()]

    def passes_with(some: list[tuple[Change, frozenset[Edit]]]) -> bool | None:
        return mixer.passes_with(made_of(some), must_be_whole=True)

    if passes_with(hunks):
        return made_of(without_needless(hunks, passes_with))
    # Some hunks belong to a refactor, of which this release lacks the rest.
    return made_of(some_that_suffice(hunks, passes_with))


def _under_old_names(change: Change) -> Change:
    return change._replace(after=with_old_names(change.before, change.after))


def _that_ran(
    difference: Difference, paths: set[str], runner: Runner, clues: bytes
) -> list[Change]:
    """Following a function that has moved takes long, so that is done only for those that ran."""
    old, new = difference.old, difference.new
    places = difference.places(paths)
    ran = _trace(new, {place: place for place in places}, runner, passes=True)
    changes = difference.in_files(paths, lambda place: place in ran or old.definition(place))
    earlier = {change.new: change.old for change in changes if change.old}
    removals = [each for each in difference.removals(paths) if each.old not in earlier.values()]
    earlier.update((each.new, each.new) for each in removals)
    ran_before = _trace(old, earlier, runner, passes=False)
    found = difference.in_files(paths, lambda place: place in ran or place in ran_before)
    runner.say(f"{len(places)} definitions differ in its files, and {len(found)} of them ran.")
    removals = [each for each in removals if each.new in ran_before and can_go(each.new, old)]
    return [*ranked(found, ran_before, ran, clues), *removals]


def _trace(
    source: Source, places: Mapping[Place, Place], runner: Runner, *, passes: bool
) -> dict[Place, float]:
    """The keys of those of this Ray's places that ran, and how late each did, from 0 to 1."""
    marks = {key: mark_of(place, source) for key, place in places.items()}
    run = runner.run(source, list(dict.fromkeys(marks.values())))
    if runner.judge(run, f"Ray {source.release}, to see which changed code runs") is not passes:
        raise UnsteadyError
    lateness = {mark: number / len(run.ran) for number, mark in enumerate(run.ran)}
    return {key: lateness[mark] for key, mark in marks.items() if mark in lateness}
