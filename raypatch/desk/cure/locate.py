"""Find the fewest definitions whose change between two releases makes the command pass."""

from __future__ import annotations

from collections.abc import Sequence

from raypatch.desk.cure.changes import Change, Difference, ranked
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
    changes = forward.in_files(runner.imported(failing) | runner.imported(passing))
    ran_old = _trace(failing, [c.mark(c.old) for c in changes if c.old], runner, passes=False)
    ran_new = _trace(passing, [c.mark(c.new) for c in changes], runner, passes=True)
    candidates = ranked(changes, ran_old, ran_new, clues)
    runner.say(
        f"{len(changes)} definitions differ in its files, and {len(candidates)} of them ran."
    )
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


def _trace(source: Source, marks: list[Place], runner: Runner, *, passes: bool) -> set[Place]:
    run = runner.run(source, list(dict.fromkeys(marks)))
    if runner.judge(run, f"Ray {source.release}, to see which changed code runs") is not passes:
        raise UnsteadyError
    return run.ran


def _passes_with(some: list[Change], difference: Difference, runner: Runner) -> bool | None:
    old, new = difference.old, difference.new
    contents = graft(some, difference, old, whole).contents
    mixed = old.changed(contents)
    if not all(mixed.module(path).tree for path in contents):
        return None
    what = some[0].new.name if len(some) == 1 else f"{len(some)} definitions"
    return runner.passes(mixed, f"Ray {old.release} with {what} of {new.release}")
