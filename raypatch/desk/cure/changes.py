"""The definitions that differ between two releases, and which are most likely to be the cure."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from raypatch.desk.source.definitions import (
    FUNCTIONS,
    IMPORTS,
    MODULE,
    Definition,
    Module,
    words_in,
)
from raypatch.desk.source.source import Place, Source, is_portable

_BUILD_FACTS = {"__version__", "__commit__"}


class Change(NamedTuple):
    new: Place
    old: Place | None
    before: bytes
    after: bytes
    is_function: bool


class Difference:
    """Two releases. Their files are compared only when they are asked for."""

    def __init__(self, old: Source, new: Source) -> None:
        self.old, self.new = old, new
        self._differing = lru_cache(maxsize=None)(self._differing_in)
        self.at = lru_cache(maxsize=None)(self._at)

    def places(self, paths: Iterable[str]) -> list[Place]:
        """The definitions of the new release that the old one lacks there, or has otherwise."""
        portable = sorted(filter(is_portable, set(paths)))
        return [place for path in portable for place in self._differing(path)]

    def in_files(self, paths: Iterable[str], wanted: Callable[[Place], object]) -> list[Change]:
        """`wanted` is asked first, since following a function that has moved takes long."""
        return list(filter(None, map(self.at, filter(wanted, self.places(paths)))))

    def removals(self, paths: Iterable[str]) -> list[Change]:
        """Of the functions that a class or file has lost, such as an override that did harm."""
        old, new = self.old, self.new
        changed = (
            p for p in sorted(filter(is_portable, paths)) if new.read(p) not in (None, old.read(p))
        )
        return [
            Change(place, place, old.text(place), b"", is_function=False)
            for path in changed
            for name, was in old.module(path).definitions.items()
            if isinstance(was.node, FUNCTIONS)
            and not new.definition(place := Place(path, name))
            and (not was.owner or new.definition(Place(path, was.owner)))
        ]

    def words_at(self, place: Place) -> frozenset[str]:
        """In the new release."""
        return words_in(self.new.text(place))

    def _differing_in(self, path: str) -> list[Place]:
        if self.new.read(path) == self.old.read(path):
            return []
        old, new = self.old.module(path), self.new.module(path)
        return [
            Place(path, name)
            for name, now in new.definitions.items()
            if not (isinstance(now.node, IMPORTS) or now.binds & _BUILD_FACTS)
            and not ((was := old.definitions.get(name)) and _is_same(old, was, new, now))
        ]

    def _at(self, place: Place) -> Change | None:
        """A new function or class is no change: it comes with the code that uses it."""
        module = self.new.module(place.path)
        now = module.definitions[place.name]
        change = Change(place, None, b"", module.text(now), isinstance(now.node, FUNCTIONS))
        if earlier := _earlier(place, now, self.old, self.new):
            old = self.old.module(earlier.path)
            was = old.definitions[earlier.name]
            is_same = _is_same(old, was, module, now)
            return None if is_same else change._replace(old=earlier, before=old.text(was))
        return change if _acts_unasked(now, place.path, self.old, self.new) else None


def mark_of(place: Place, source: Source) -> Place:
    """What must have run for a definition to matter: the function, or else its file."""
    node = source.module(place.path).definitions[place.name].node
    return place if isinstance(node, FUNCTIONS) else Place(place.path, MODULE)


def can_go(place: Place, source: Source) -> bool:
    """Whether no other file names this definition, or its class then inherits one in its place."""
    owner, _, name = place.name.rpartition(".")
    if name.startswith("__") or source.mentioning(name) == [place.path]:
        return True
    bases = words_in(source.text(place._replace(name=owner))) - {owner}
    return any(each.name.rpartition(".")[0] in bases for each in source.named(name))


def _is_same(old: Module, was: Definition, new: Module, now: Definition) -> bool:
    return old.text(was) == new.text(now) or was.shape == now.shape


def _earlier(place: Place, definition: Definition, old: Source, new: Source) -> Place | None:
    if old.definition(place):
        return place
    # Following every new __init__ through all of Ray would take long, and find nothing.
    name = definition.short_name
    is_followed = isinstance(definition.node, FUNCTIONS) and not name.startswith("__")
    return old.counterpart(place, new) if is_followed and old.mentioning(name) else None


def _acts_unasked(definition: Definition, path: str, old: Source, new: Source) -> bool:
    """Such as a method that overrides another or is found by its name, or a registration."""
    if definition.owner:
        name, has_class = definition.short_name, bool(old.definition(Place(path, definition.owner)))
        is_unnamed = (new.read(path) or b"").count(name.encode()) == 1
        return has_class and (
            name.startswith("__")
            or bool(old.mentioning(name))
            or (is_unnamed and new.mentioning(name) == [path])
        )
    return not definition.binds and old.read(path) is not None


def ranked(
    changes: Iterable[Change],
    ran_before: Mapping[Place, float],
    ran_after: Mapping[Place, float],
    clues: bytes,
) -> list[Change]:
    """The likeliest first. `clues` are the user's script and its error.

    The mappings say how late each place first ran, from 0 to 1, in the failing release and in the
    passing one. What runs early is mostly the start of Ray, which any script has.
    """
    words = words_in(clues)

    def score(change: Change) -> float:
        before, after = words_in(change.before), words_in(change.after)
        lines = set(change.before.splitlines()).symmetric_difference(change.after.splitlines())
        names = words_in(f"{change.new.path[:-3]} {change.new.name}".encode())
        return (
            3 * change.is_function
            + 3 * (change.new in ran_before or change.old is None)
            + 4 * ran_before.get(change.new, ran_after.get(change.new, 0))
            + 2 * min(len(names & words), 3)
            + min(len((before ^ after) & words), 3) / 2
            - math.log2(1 + len(lines)) / 2
            - math.log2(1 + len(after - before)) / 2
        )

    return sorted(changes, key=score, reverse=True)
