"""The definitions that differ between two releases, and which are most likely to be the cure."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from raypatch.desk.source.definitions import FUNCTIONS, IMPORTS, MODULE, Definition, words_in
from raypatch.desk.source.source import Place, Source, is_portable

_BUILD_FACTS = {"__version__", "__commit__"}


class Change(NamedTuple):
    new: Place
    old: Place | None
    before: bytes
    after: bytes
    is_function: bool

    def mark(self, place: Place) -> Place:
        """What must have run for the change to matter: the function, or else its file."""
        return place if self.is_function else Place(place.path, MODULE)


class Difference:
    """Two releases. Their files are compared only when they are asked for."""

    def __init__(self, old: Source, new: Source) -> None:
        self.old, self.new = old, new
        self._by_path: dict[str, list[Change]] = {}

    def in_files(self, paths: Iterable[str]) -> list[Change]:
        """The paths are those of the new release."""
        found = []
        for path in sorted(filter(is_portable, set(paths))):
            if path not in self._by_path:
                self._by_path[path] = list(_changes_in(path, self.old, self.new))
            found += self._by_path[path]
        return found


def _changes_in(path: str, old: Source, new: Source) -> Iterator[Change]:
    """A new import, function or class is no change: it comes with the code that uses it."""
    if new.read(path) == old.read(path):
        return
    module = new.module(path)
    for definition in module.definitions.values():
        if isinstance(definition.node, IMPORTS) or definition.binds & _BUILD_FACTS:
            continue
        place, after = Place(path, definition.name), module.text(definition)
        is_function = isinstance(definition.node, FUNCTIONS)
        if earlier := _earlier(place, definition, old, new):
            was = old.module(earlier.path).definitions[earlier.name]
            before = old.module(earlier.path).text(was)
            if before != after and was.shape != definition.shape:
                yield Change(place, earlier, before, after, is_function)
        elif _acts_unasked(definition, path, old):
            yield Change(place, None, b"", after, is_function)


def _earlier(place: Place, definition: Definition, old: Source, new: Source) -> Place | None:
    if old.definition(place):
        return place
    # Following every new __init__ through all of Ray would take long, and find nothing.
    name = definition.short_name
    is_followed = isinstance(definition.node, FUNCTIONS) and not name.startswith("__")
    return old.counterpart(place, new) if is_followed and old.mentioning(name) else None


def _acts_unasked(definition: Definition, path: str, old: Source) -> bool:
    """Such as a method that overrides another, or a statement that registers something."""
    if definition.owner:
        name, has_class = definition.short_name, bool(old.definition(Place(path, definition.owner)))
        return has_class and (name.startswith("__") or bool(old.mentioning(name)))
    return not definition.binds and old.read(path) is not None


def ranked(
    changes: Iterable[Change], ran_old: Collection[Place], ran_new: Collection[Place], clues: bytes
) -> list[Change]:
    """Those that ran, the likeliest first. `clues` are the user's script and its error."""
    words = words_in(clues)

    def ran_before(change: Change) -> bool:
        return change.old is not None and change.mark(change.old) in ran_old

    def score(change: Change) -> float:
        before, after = words_in(change.before), words_in(change.after)
        lines = set(change.before.splitlines()).symmetric_difference(change.after.splitlines())
        names = words_in(f"{change.new.path[:-3]} {change.new.name}".encode())
        return (
            3 * change.is_function
            + 3 * ran_before(change)
            + 2 * min(len(names & words), 3)
            + min(len((before ^ after) & words), 3) / 2
            - math.log2(1 + len(lines)) / 2
            - math.log2(1 + len(after - before)) / 2
        )

    ran = [each for each in changes if ran_before(each) or each.mark(each.new) in ran_new]
    return sorted(ran, key=score, reverse=True)
