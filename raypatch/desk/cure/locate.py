"""Find the fewest definitions whose change between two releases makes the command pass."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from raypatch.desk.cure.changes import Change, Difference, mark_of, ranked
from raypatch.desk.cure.graft import graft
from raypatch.desk.cure.mergers import whole
from raypatch.desk.cure.runner import Runner
from raypatch.desk.cure.search import fewest, some_that_suffice
from raypatch.desk.diffs.compare import compare
from raypatch.desk.source.source import Place, Source
from raypatch.node.diffs.model import Edit, splice, split_lines


class UnsteadyError(Exception):
    """A Ray gave another verdict than it gave before."""


def locate(
    failing: Source, passing: Source, runner: Runner, clues: bytes
) -> tuple[Difference, list[Change]]:
    """The list is empty if no change of Python code was found that does it."""
    forward = Difference(failing, passing)
    candidates = _that_ran(forward, runner, clues)
    if found := some_that_suffice(candidates, lambda some: _passes_with(some, forward, runner)):
        return forward, found
    # The cure may lean on much else that changed. Then undo changes until the failure returns.
    undoing = {
        Change(each.old, each.new, each.after, each.before, each.is_function): each
        for each in candidates
        if each.old
    }
    backward = Difference(passing, failing)

    def fails_with(some: list[Change]) -> bool | None:
        verdict = _passes_with(some, backward, runner)
        return None if verdict is None else not verdict

    return forward, [undoing[each] for each in some_that_suffice(list(undoing), fails_with)]


def shrunk(found: Sequence[Change], difference: Difference, runner: Runner) -> list[Change]:
    """The same changes, each with only the hunks that the failing release needs to pass."""
    hunks = [(c, e) for c in found for e in compare(split_lines(c.before), split_lines(c.after))]

    def made_of(some: list[tuple[Change, Edit]]) -> list[Change]:
        edits = {change: sorted(e for c, e in some if c == change) for change in found}
        texts = {c: splice(split_lines(c.before), own) for c, own in edits.items() if own}
        return [change._replace(after=text) for change, text in texts.items()]

    if not _passes_with(list(found), difference, runner):
        return list(found)
    return made_of(fewest(hunks, lambda some: _passes_with(made_of(some), difference, runner)))


def _that_ran(difference: Difference, runner: Runner, clues: bytes) -> list[Change]:
    """Following a function that has moved takes long, so that is done only for those that ran."""
    old, new = difference.old, difference.new
    places = difference.places(runner.imported(old) | runner.imported(new))
    ran = _trace(new, {place: place for place in places}, runner, passes=True)
    changes = filter(None, (difference.at(p) for p in places if p in ran or old.definition(p)))
    earlier = {change.new: change.old for change in changes if change.old}
    ran_before = _trace(old, earlier, runner, passes=False)
    found = list(filter(None, (difference.at(p) for p in places if p in ran or p in ran_before)))
    runner.say(f"{len(places)} definitions differ in its files, and {len(found)} of them ran.")
    return ranked(found, ran_before, clues)


def _trace(
    source: Source, places: Mapping[Place, Place], runner: Runner, *, passes: bool
) -> set[Place]:
    """The keys of those of this Ray's places that ran."""
    marks = {key: mark_of(place, source) for key, place in places.items()}
    run = runner.run(source, list(dict.fromkeys(marks.values())))
    if runner.judge(run, f"Ray {source.release}, to see which changed code runs") is not passes:
        raise UnsteadyError
    return {key for key, mark in marks.items() if mark in run.ran}


def _passes_with(some: list[Change], difference: Difference, runner: Runner) -> bool | None:
    old, new = difference.old, difference.new
    contents = graft(some, difference, old, whole).contents
    mixed = old.changed(contents)
    if not all(mixed.module(path).tree for path in contents):
        return None
    what = some[0].new.name if len(some) == 1 else f"{len(some)} definitions"
    return runner.passes(mixed, f"Ray {old.release} with {what} of {new.release}")
