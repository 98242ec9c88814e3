"""Replace and add definitions in one Ray, and give the files that result."""

from __future__ import annotations

import ast
from collections import defaultdict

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


class Edits:
    def __init__(self, target: Source) -> None:
        self._target = target
        self.replaced: dict[Place, bytes] = {}
        self.files: dict[str, bytes] = {}
        """Whole new ones."""
        self._added: dict[str, list[tuple[int, int, bytes]]] = defaultdict(list)

    def text(self, place: Place) -> bytes:
        module = self._target.module(place.path)
        return self.replaced.get(place) or module.text(module.definitions[place.name])

    def add(self, path: str, owner: str, text: bytes, like: Definition, origin: Module) -> None:
        """It goes after the nearest definition that comes before `like` in its own file."""
        module = self._target.module(path)
        own = [each for each in module.definitions.values() if each.owner == owner]
        by_name = {each.short_name: each for each in own}
        earlier = [d for d in origin.definitions.values() if d.owner == like.owner]
        earlier = [d for d in earlier if d.start < like.start and d.short_name in by_name]
        if earlier:
            at = by_name[earlier[-1].short_name].last_line
        elif isinstance(like.node, IMPORTS) or owner:
            at = _top_of(module, owner)
        else:
            imports = [each.last_line for each in own if isinstance(each.node, IMPORTS)]
            at = max(imports, default=_top_of(module, owner))
        columns = own[0].node.col_offset if own else 4 * bool(owner)
        if isinstance(like.node, (*FUNCTIONS, ast.ClassDef)):
            text = b"\n" * (1 if owner else 2) + text
        self._added[path].append((at, like.start, indented(text, columns)))

    def contents(self) -> dict[str, bytes]:
        found = dict(self.files)
        for path in {*self._added, *(place.path for place in self.replaced)}:
            module = self._target.module(path)
            lines = [*(line.rstrip(b"\n") + b"\n" for line in module.lines), b""]
            for place in (each for each in self.replaced if each.path == path):
                old = module.definitions[place.name]
                text = indented(self.replaced[place], old.node.col_offset)
                lines[old.start : old.end] = [text, *[b""] * (old.end - old.start - 1)]
            for at, _, text in sorted(self._added[path], reverse=True):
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
