"""Make some of a release's changes in another Ray, with all that they need from that release."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from raypatch.desk.cure.changes import Change, Difference, can_go
from raypatch.desk.cure.companions import with_companions
from raypatch.desk.cure.mergers import Merger, into_a_larger_function, is_exact
from raypatch.desk.cure.supply import Supplier
from raypatch.desk.source.definitions import nodes_in
from raypatch.desk.source.source import Place, Source
from raypatch.node.files.names import name_of


class Grafted(NamedTuple):
    contents: dict[str, bytes]
    taken: list[Change]
    """The chosen changes, and those that belong with them."""
    unmade: dict[Change, str]
    """Why each change that is not in `contents` is not."""
    problems: list[str]
    guessed: list[Place]
    """The functions whose merge left out a hunk of the change, or lines of this Ray's."""


def graft(
    chosen: Iterable[Change], difference: Difference, target: Source, merger: Merger
) -> Grafted:
    taken = list(with_companions(chosen, difference))
    work = _Graft(difference, target)
    unmade = {change: why for change in taken if (why := work.make(change, merger))}
    work.complete()
    known = {change.new for change in taken}
    if more := [each for each in work.also_needed if each.new not in known]:
        return graft([*taken, *dict.fromkeys(more)], difference, target, merger)
    problems = [f"{c.new.name} in {name_of(c.new.path)} {why}" for c, why in unmade.items()]
    return Grafted(work.edits.contents(), taken, unmade, [*problems, *work.problems], work.guessed)


def has_a_place(change: Change, old: Source, target: Source) -> bool:
    """It has none if the target lacks its whole class or file, and nothing like it is elsewhere."""
    path, name = change.old or change.new
    owner = name.rpartition(".")[0]
    is_there = target.counterpart(Place(path, owner), old) if owner else target.read(path)
    place = change.old
    return bool(is_there or (place and (target.counterpart(place, old) or target.host(place, old))))


class _Graft(Supplier):
    def __init__(self, difference: Difference, target: Source) -> None:
        super().__init__(difference, target)
        self.guessed: list[Place] = []

    def make(self, change: Change, merger: Merger) -> str:
        """Gives the reason if it cannot."""
        if change.old and not change.after:
            # What still uses it in its own file shows when the port is checked.
            if self._target.definition(change.old) and can_go(change.old, self._target):
                self.edits.replaced[change.old] = b""
            return ""
        home = self.with_its_class(change.new)
        if change.old is None and not self._target.definition(home):
            return "" if self.add(change.new, home) else "has no place in this Ray"
        place = self._target.counterpart(change.old, self._old) if change.old else home
        if place is None and change.old and (place := self._target.host(change.old, self._old)):
            merger = into_a_larger_function
        if place is None:
            return "has no counterpart in this Ray"
        texts = change.before, self.edits.text(place), change.after
        if (text := merger(*texts)) is None:
            return "differs in the same lines in this Ray"
        if change.is_function and texts[0] != texts[1] and not is_exact(text, *texts):
            self.guessed.append(place)
        self.edits.replaced[place] = text
        self.pending.append((text if nodes_in(text) else change.after, change.new, place))
        return ""
