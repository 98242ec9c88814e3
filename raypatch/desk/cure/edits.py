"""Replace and add definitions in one Ray, and give the files that result."""

from __future__ import annotations

import ast
from itertools import takewhile
from typing import NamedTuple

from raypatch.desk.source.definitions import (
    FUNCTIONS,
    IMPORTS,
    Definition,
    Module,
    first_line,
    indented,
    is_docstring,
)
from raypatch.desk.source.source import Place, Source


class _Addition(NamedTuple):
    at: int
    order: int
    text: bytes


class Edits:
    def __init__(self, target: Source) -> None:
        self._target = target
        self.replaced: dict[Place, bytes] = {}
        self.files: dict[str, bytes] = {}
        """Whole new ones."""
        self._added: dict[Place, _Addition] = {}

    def text(self, place: Place) -> bytes:
        return self.replaced.get(place, self._target.text(place))

    def add(self, place: Place, owner: str, text: bytes, like: Definition, origin: Module) -> None:
        """It goes after the nearest definition that comes before `like` in its own file.

        An import stays among the first imports, and nothing else goes there.
        """
        module = self._target.module(place.path)
        own = [each for each in module.definitions.values() if each.owner == owner]
        by_name = {each.short_name: each for each in own}
        earlier = [d for d in origin.definitions.values() if d.owner == like.owner]
        earlier = [d for d in earlier if d.start < like.start and d.short_name in by_name]
        top = _top_of(module, owner)
        at = by_name[earlier[-1].short_name].last_line if earlier else top
        imports = takewhile(lambda each: isinstance(each.node, IMPORTS), own)
        end_of_imports = max([top, *(each.last_line for each in imports)])
        is_import = isinstance(like.node, IMPORTS)
        at = min(at, end_of_imports) if is_import else max(at, end_of_imports)
        columns = own[0].node.col_offset if own else 4 * bool(owner)
        if isinstance(like.node, (*FUNCTIONS, ast.ClassDef)):
            text = b"\n" * (1 if owner else 2) + text
        self._added[place] = _Addition(at, -1 if is_import else like.start, indented(text, columns))

    def keep_before(self, added: Place, user: Place) -> None:
        """The file may have its definitions in another order than the one that they come from."""
        definitions = self._target.module(user.path).definitions
        outer = user._replace(name=user.name.partition(".")[0])
        if added not in self._added:
            return
        limit = self._added[added].at
        if outer.name in definitions:
            start = definitions[outer.name].start
            limit = max(
                (d.last_line for d in definitions.values() if d.last_line <= start), default=start
            )
        elif outer in self._added:
            limit = self._added[outer].at
        self._added[added] = self._added[added]._replace(at=min(self._added[added].at, limit))

    def contents(self) -> dict[str, bytes]:
        found = dict(self.files)
        for path in {place.path for place in (*self._added, *self.replaced)}:
            module = self._target.module(path)
            lines = [*(line.rstrip(b"\n") + b"\n" for line in module.lines), b""]
            for place in (each for each in self.replaced if each.path == path):
                old = module.definitions[place.name]
                text = indented(self.replaced[place], old.node.col_offset)
                start = old.start
                while not text and start and not lines[start - 1].strip():
                    start -= 1  # the blank lines above it go with it
                lines[start : old.end] = [text, *[b""] * (old.end - start - 1)]
            added = (each for place, each in self._added.items() if place.path == path)
            for at, _, text in sorted(added, reverse=True):
                lines[at] = text + lines[at]
            found[path] = b"".join(lines)
        return {path: text for path, text in found.items() if text != self._target.read(path)}


def _top_of(module: Module, owner: str) -> int:
    """The line after its docstring and any imports from __future__."""
    node = module.definitions[owner].node if owner else module.tree
    for each in getattr(node, "body", []):
        if not (is_docstring(each) or getattr(each, "module", "") == "__future__"):
            return first_line(each)
    return module.definitions[owner].last_line if owner else len(module.lines)
