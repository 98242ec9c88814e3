"""Find the fewest definitions whose change between two releases makes the command pass."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from raypatch.desk.checks.undefined_names import undefined_name_warnings
from raypatch.desk.cure.changes import Change, Difference, mark_of, ranked
from raypatch.desk.cure.companions import with_companions
from raypatch.desk.cure.graft import graft
from raypatch.desk.cure.mergers import whole
from raypatch.desk.cure.runner import Runner
from raypatch.desk.cure.search import some_that_suffice, without_needless
from raypatch.desk.diffs.compare import compare
from raypatch.desk.source.source import Place, Source
from raypatch.node.diffs.model import Edit, splice, split_lines

# As Python prints it, or pytest.
_FRAME = re.compile(r'(?m)^.*/ray/(\S+\.py)(?:", line \d+,|:\d+:) in (\S+)')


class UnsteadyError(Exception):
    """A Ray gave another verdict than it gave before."""


def locate(
    failing: Source, passing: Source, runner: Runner, clues: bytes
) -> tuple[Difference, list[Change]]:
    """The list is empty if no change of Python code was found that does it."""
    forward = Difference(failing, passing)
    candidates = _that_ran(forward, runner, clues)
    mixer = _Mixer(forward, runner)
    if found := some_that_suffice(candidates, mixer.passes_with, mixer.is_suspect):
        return forward, found
    # The cure may lean on much else that changed. Then undo changes until the failure returns.
    undoing = {
        Change(each.old, each.new, each.after, each.before, each.is_function): each
        for each in candidates
        if each.old
    }
    backward = _Mixer(Difference(passing, failing), runner)

    def fails_with(some: list[Change]) -> bool | None:
        verdict = backward.passes_with(some)
        return None if verdict is None else not verdict

    found = some_that_suffice(list(undoing), fails_with, backward.is_suspect)
    return forward, [undoing[each] for each in found]


def shrunk(found: Sequence[Change], difference: Difference, runner: Runner) -> list[Change]:
    """The same changes, each with only the hunks that the failing release needs to pass."""
    hunks = [(c, e) for c in found for e in compare(split_lines(c.before), split_lines(c.after))]

    def made_of(some: list[tuple[Change, Edit]]) -> list[Change]:
        edits = {change: sorted(e for c, e in some if c == change) for change in found}
        texts = {c: splice(split_lines(c.before), own) for c, own in edits.items() if own}
        return [change._replace(after=text) for change, text in texts.items()]

    def passes_with(some: list[tuple[Change, Edit]]) -> bool | None:
        contents = graft(made_of(some), difference, difference.old, whole).contents
        is_whole = not undefined_name_warnings(contents, difference.old.read)
        return is_whole and mixer.passes_with(made_of(some))

    mixer = _Mixer(difference, runner)
    return made_of(without_needless(hunks, passes_with)) if passes_with(hunks) else list(found)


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


class _Mixer:
    """Runs the old release with some changes of the new one, and learns which of them break it."""

    def __init__(self, difference: Difference, runner: Runner) -> None:
        self._difference, self._runner = difference, runner
        self._blamed: set[Place] = set()

    def passes_with(self, some: list[Change]) -> bool | None:
        old, new, runs = self._difference.old, self._difference.new, self._runner.runs
        grafted = graft(some, self._difference, old, whole)
        mixed = old.changed(grafted.contents)
        if not all(mixed.module(path).tree for path in grafted.contents):
            return None
        what = some[0].new.name if len(some) == 1 else f"{len(some)} definitions"
        verdict = self._runner.passes(mixed, f"Ray {old.release} with {what} of {new.release}")
        if verdict is None and self._runner.runs > runs:
            self._blamed.update(_innermost(grafted.taken, self._runner.last_output))
        return verdict

    def is_suspect(self, change: Change) -> bool:
        taken = with_companions([change], self._difference) if self._blamed else []
        return any(each.new in self._blamed for each in taken)


def _innermost(changes: Sequence[Change], output: str) -> list[Place]:
    """Those in the last frame of a traceback that is in any of them."""
    for path, function in reversed(_FRAME.findall(output)):
        here = [each for each in changes if (each.old or each.new).path == path]
        names = {each.new: (each.old or each.new).name.rpartition(".")[2] for each in here}
        if found := [place for place, name in names.items() if function in (name, "<module>")]:
            return found
    return []
