"""Signs of half a change in a ported file: attributes that are only set, or only read."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from raypatch.desk.cure.calls import callee, calls_in
from raypatch.desk.cure.state import attributes_given, attributes_read, own_attribute, set_by
from raypatch.desk.source.definitions import nodes_in, words_in
from raypatch.desk.source.source import Place, Source
from raypatch.node.files.names import name_of


def attribute_flaws(path: str, before: Source, after: Source, origin: Source) -> list[str]:
    """`after` is `before` with code from `origin` in this file."""
    file = _PortedFile(path, before, after, origin)
    finders = file.never_set, file.seldom_set, file.never_given, file.never_read, file.read_only
    return [flaw for find in finders for flaw in find()]


class _PortedFile:
    def __init__(self, path: str, before: Source, after: Source, origin: Source) -> None:
        self._path, self._before, self._after, self._origin = path, before, after, origin
        rays = before, after, origin
        self._old, self._new, self._theirs = (nodes_in(each.read(path) or b"") for each in rays)

    def never_set(self) -> Iterator[str]:
        """Those that it reads, though the port took out or left out what sets them."""
        old, new = self._old, self._new
        lost = attributes_given(old) & {*map(own_attribute, new)}
        lacking = attributes_given(self._theirs) & attributes_read(new) - attributes_read(old)
        for name in sorted((lost | lacking) - attributes_given(new)):
            yield f"{name_of(self._path)} reads the attribute {name}, which nothing sets"

    def seldom_set(self) -> Iterator[str]:
        """The new ones that the other Ray sets in a method which the port has left as it was."""
        added = attributes_given(self._new) - attributes_given(self._old)
        state = added & attributes_read(self._new)
        for place in self._places() if state else ():
            own, wanted = (set_by(place, each) for each in (self._after, self._origin))
            for name in sorted(state & wanted - own):
                yield f"{_named(place)} does not set the new attribute {name}"

    def never_given(self) -> Iterator[str]:
        """The new fields that keep their default here, though the other Ray gives them a value."""
        added = attributes_given(self._new) - attributes_given(self._old)
        lacking = _keywords(self._theirs) - _keywords(self._new)
        for owner, name in sorted(lacking):
            is_field = self._after.definition(Place(self._path, f"{owner}.{name}"))
            if is_field and name in added & attributes_read(self._new):
                yield f"nothing gives {owner} in {name_of(self._path)} its new {name}"

    def never_read(self) -> Iterator[str]:
        """Those that are set on purpose, where the port lacks what reads them."""
        read_there = attributes_read(self._theirs) - attributes_given(self._old)
        unread = (attributes_read(self._old) | read_there) - attributes_read(self._new)
        for place in self._places() if unread else ():
            for name in sorted(unread & self._set_on_purpose(place)):
                if self._after.mentioning(name) == [self._path]:
                    yield f"{_named(place)} sets {name}, which nothing reads"

    def _set_on_purpose(self, place: Place) -> set[str]:
        """By a method that calls nothing, or by a constructor from a keyword that is now given."""
        nodes = nodes_in(self._after.text(place))
        if "__init__" not in place.name:
            return set() if calls_in(nodes) else set_by(place, self._after)
        parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
        new = parameters - words_in(self._before.text(place))
        texts = (text for text in self._after.contents.values() if text and new & words_in(text))
        given = new & {name for text in texts for _, name in _keywords(nodes_in(text))}
        return {name for name in set_by(place, self._after) if name.lstrip("_") in given}

    def read_only(self) -> Iterator[str]:
        """Those that became a property with no setter, though their class still sets them."""
        definitions = self._after.module(self._path).definitions
        for name in sorted(definitions.keys() - self._before.module(self._path).definitions.keys()):
            owner, _, attribute = name.rpartition(".")
            is_property = self._after.text(Place(self._path, name)).startswith(b"@property")
            for place in self._places() if is_property and f"{name}#2" not in definitions else ():
                if place.name.startswith(f"{owner}.") and attribute in set_by(place, self._after):
                    yield f"{_named(place)} sets {attribute}, which is now a property"

    def _places(self) -> list[Place]:
        return [Place(self._path, name) for name in self._after.module(self._path).definitions]


def _keywords(nodes: list[ast.AST]) -> set[tuple[str, str]]:
    """Each with the name of what it is given to."""
    return {(callee(call), each.arg or "") for call in calls_in(nodes) for each in call.keywords}


def _named(place: Place) -> str:
    return f"{place.name} in {name_of(place.path)}"
