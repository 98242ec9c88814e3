"""One Ray as the user's command is run on it, and where its definitions are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from raypatch.desk.source.definitions import FUNCTIONS, Definition, Module, module_with, words_in
from raypatch.node.catalog.model import Contents
from raypatch.node.files.names import vendored_folder

_NEVER_PORTED = re.compile(r"(.*/)?(generated|tests|examples)/.*|_version\.py")
_SIMILAR = 0.6


class Place(NamedTuple):
    path: str
    name: str


class Source:
    def __init__(
        self, release: str, site: str, contents: Contents, beside: Sequence[str] = ()
    ) -> None:
        """`contents` replace files of the Ray in `site`. `beside` are folders of other packages."""
        self.release, self.site, self.contents, self.beside = release, site, contents, beside

    def changed(self, contents: Contents) -> Source:
        return Source(self.release, self.site, {**self.contents, **contents}, self.beside)

    def read(self, path: str) -> bytes | None:
        if path in self.contents:
            return self.contents[path]
        file = Path(self.site, "ray", path)
        return file.read_bytes() if file.is_file() else None

    def module(self, path: str) -> Module:
        return module_with(self.read(path) or b"")

    def definition(self, place: Place) -> Definition | None:
        return self.module(place.path).definitions.get(place.name)

    @cached_property
    def texts(self) -> dict[str, bytes]:
        """Ray's own Python files."""
        top = Path(self.site, "ray")
        paths = {str(file.relative_to(top)) for file in top.rglob("*.py")}.union(self.contents)
        own = (p for p in sorted(paths) if not (vendored_folder(p) or _NEVER_PORTED.fullmatch(p)))
        found = {path: self.read(path) for path in own if path.endswith(".py")}
        return {path: text for path, text in found.items() if text is not None}

    @cached_property
    def words(self) -> set[str]:
        return words_in(b"\n".join(self.texts.values()))

    @cached_property
    def compiled(self) -> bytes:
        """Ray's extension modules, in which their names can be looked for."""
        return b"".join(file.read_bytes() for file in Path(self.site, "ray").glob("*.so"))

    def mentioning(self, word: str) -> list[str]:
        plain, whole = word.encode(), re.compile(rb"\b%s\b" % re.escape(word.encode()))
        return [path for path, text in self.texts.items() if plain in text and whole.search(text)]

    def named(self, short_name: str) -> Iterator[tuple[Place, Definition]]:
        """The functions, classes, members and variables of this name, in any file."""
        name = re.escape(short_name.encode())
        defines = re.compile(rb"(?m)(?:def|class) %s\b|^(?:    )?%s ?[:=]" % (name, name))
        for path in self.mentioning(short_name):
            if defines.search(self.texts[path]):
                for definition in self.module(path).definitions.values():
                    if definition.short_name == short_name:
                        yield Place(path, definition.name), definition

    def counterpart(self, place: Place, other: Source) -> Place | None:
        """Where this Ray has the other's definition, which may have been moved or renamed."""
        if self.definition(place):
            return place
        definition = other.definition(place)
        if definition is None or not isinstance(definition.node, FUNCTIONS):
            return None
        found = [each for each, _ in self.named(definition.short_name)]
        # One that the other Ray has too is another function, however alike they look.
        found = [each for each in found if not other.definition(each)]
        moved = [each for each in found if each.name == place.name]
        if len(moved) == 1:
            return moved[0]
        near = (Place(place.path, name) for name in self.module(place.path).definitions)
        found += [each for each in near if not other.definition(each)]
        wanted = other.module(place.path).text(definition).split()
        likeness = {each: self._likeness(each, wanted) for each in found}
        best = max(found, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= _SIMILAR else None

    def _likeness(self, place: Place, words: list[bytes]) -> float:
        module = self.module(place.path)
        own = module.text(module.definitions[place.name]).split()
        return SequenceMatcher(None, own, words, autojunk=False).ratio()

    def path_of_module(self, name: str) -> str | None:
        """Of a module such as ray.data.block."""
        stem = os.path.join("", *name.split(".")[1:])
        paths = (f"{stem}.py", os.path.join(stem, "__init__.py"))
        is_rays = name.partition(".")[0] == "ray"
        return next((path for path in paths if is_rays and self.read(path) is not None), None)
