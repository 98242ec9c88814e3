"""Run one release with some changes of another, and learn from the runs that this breaks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.cure.companions import with_companions
from raypatch.desk.cure.failure import frames_in
from raypatch.desk.cure.graft import graft
from raypatch.desk.cure.mergers import whole
from raypatch.desk.cure.runner import Runner
from raypatch.desk.cure.search import some_that_suffice, without_needless
from raypatch.desk.cure.soundness import flaws_of
from raypatch.desk.source.definitions import words_in
from raypatch.desk.source.source import Place

_MISSING = re.compile(r"(?:has no attribute|keyword argument|arguments?:|import name) '(\w+)'")


class Mixer:
    def __init__(self, difference: Difference, runner: Runner) -> None:
        self._difference, self._runner = difference, runner
        self._blamed: set[Place] = set()
        self.harmless: set[Change] = set()
        self._taken: list[Change] = []
        self._output = ""
        """Of the last run, if it told nothing."""

    def some_that_give(self, verdict: bool, ranked: Sequence[Change]) -> list[Change]:
        def suffices(some: list[Change]) -> bool | None:
            found = self.passes_with(some)
            return None if found is None else found is verdict

        found = some_that_suffice(ranked, suffices, self._is_suspect, lambda: self._lacking(ranked))
        # One may have been needed only by another that was dropped after it.
        return without_needless(found, suffices)

    def passes_with(self, some: list[Change], *, must_be_whole: bool = False) -> bool | None:
        """`must_be_whole` saves the run if the text shows that a part is missing."""
        old, new = self._difference.old, self._difference.new
        grafted = graft(some, self._difference, old, whole)
        mixed, verdict = old.changed(grafted.contents), None
        is_partial = must_be_whole and flaws_of(grafted.contents, old, new)
        if not is_partial and all(mixed.module(path).tree for path in grafted.contents):
            what = some[0].new.name if len(some) == 1 else f"{len(some)} definitions"
            verdict = self._runner.passes(mixed, f"Ray {old.release} with {what} of {new.release}")
        self._taken, self._output = grafted.taken, self._runner.odd_output(mixed)
        frames = frames_in(self._output)
        blamed = [*innermost(self._taken, frames), *_naming(self._taken, self._output)]
        broken = {path for path, name in frames if name == "<module>" and path in grafted.contents}
        self._blamed.update(each.new for each in blamed or self._supplying(some, broken))
        if verdict is not None:
            self.harmless.update(some)
        elif len(untried := set(some) - self.harmless) == 1:
            self._blamed.add(untried.pop().new)
        return verdict

    def _supplying(self, some: list[Change], broken: set[str]) -> list[Change]:
        """Those that add something to these files, which the last run could not import."""
        if not broken:
            return []
        difference = self._difference
        grafts = {each: graft([each], difference, difference.old, whole) for each in some}
        return [each for each, grafted in grafts.items() if broken & grafted.contents.keys()]

    def _is_suspect(self, change: Change) -> bool:
        taken = with_companions([change], self._difference) if self._blamed else []
        return any(each.new in self._blamed for each in taken)

    def _lacking(self, ranked: Sequence[Change]) -> list[Change]:
        """The change that brings the name which the last run missed, or else one that it ran."""
        others = [each for each in ranked if each not in self._taken]
        missing = set(_MISSING.findall(self._output))
        bringing = [c for c in others if missing & (words_in(c.after) ^ words_in(c.before))]
        return (bringing or innermost(others, frames_in(self._output)))[:1]


def _naming(changes: Sequence[Change], output: str) -> Iterator[Change]:
    """Those with a new line that has the name which the run missed. A refactor has many such."""
    missing = set(_MISSING.findall(output))
    for change in changes if missing else ():
        added = set(change.after.splitlines()) - set(change.before.splitlines())
        if missing & words_in(b"\n".join(added)):
            yield change


def innermost(changes: Sequence[Change], frames: Sequence[tuple[str, str]]) -> list[Change]:
    """Those in the first of these frames that is in any of them."""
    places = {change: change.old or change.new for change in changes}
    for path, function in frames:
        found = [
            change
            for change, place in places.items()
            if place.path == path and function in (place.name.rpartition(".")[2], "<module>")
        ]
        if found:
            return found
    return []
