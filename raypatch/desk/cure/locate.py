"""Find the fewest definitions whose change between two releases makes the command pass."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from raypatch.desk.cure.changes import Change, Difference, mark_of, ranked
from raypatch.desk.cure.hunks import parts_of
from raypatch.desk.cure.mixer import Mixer
from raypatch.desk.cure.renames import with_old_names
from raypatch.desk.cure.runner import Runner
from raypatch.desk.cure.search import some_that_suffice, without_needless
from raypatch.desk.source.source import Place, Source
from raypatch.node.diffs.model import Edit, splice, split_lines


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
    if found := Mixer(forward, runner).some_that_give(True, candidates):
        return forward, found
    # The cure may lean on much else that changed. Then undo changes until the failure returns.
    undoing = {
        Change(each.old, each.new, each.after, each.before, each.is_function): each
        for each in candidates
        if each.old
    }
    runner.word_alike(passing, failing)
    found = Mixer(Difference(passing, failing), runner).some_that_give(False, list(undoing))
    return forward, [undoing[each] for each in found]


def shrunk(found: Sequence[Change], difference: Difference, runner: Runner) -> list[Change]:
    """The same changes, each with only the hunks that the failing release needs to pass."""
    found = [each._replace(after=with_old_names(each.before, each.after)) for each in found]
    hunks = [(change, part) for change in found for part in parts_of(change.before, change.after)]

    def made_of(some: list[tuple[Change, frozenset[Edit]]]) -> list[Change]:
        edits = {
            change: sorted({e for c, part in some if c == change for e in part}) for change in found
        }
        texts = {c: splice(split_lines(c.before), own) for c, own in edits.items() if own}
        return [change._replace(after=text) for change, text in texts.items()]

    def passes_with(some: list[tuple[Change, frozenset[Edit]]]) -> bool | None:
        return mixer.passes_with(made_of(some), must_be_whole=True)

    mixer = Mixer(difference, runner)
    if passes_with(hunks):
        return made_of(without_needless(hunks, passes_with))
    # Some hunks belong to a refactor, of which this release lacks the rest.
    return made_of(some_that_suffice(hunks, passes_with)) or list(found)


def _that_ran(
    difference: Difference, paths: set[str], runner: Runner, clues: bytes
) -> list[Change]:
    """Following a function that has moved takes long, so that is done only for those that ran."""
    old, new = difference.old, difference.new
    places = difference.places(paths)
    ran = _trace(new, {place: place for place in places}, runner, passes=True)
    changes = difference.in_files(paths, lambda place: place in ran or old.definition(place))
    earlier = {change.new: change.old for change in changes if change.old}
    ran_before = _trace(old, earlier, runner, passes=False)
    found = difference.in_files(paths, lambda place: place in ran or place in ran_before)
    runner.say(f"{len(places)} definitions differ in its files, and {len(found)} of them ran.")
    return ranked(found, ran_before, ran, clues)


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
