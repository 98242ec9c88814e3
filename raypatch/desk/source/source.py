"""One Ray as the user's command is run on it, and where its definitions are."""

from __future__ import annotations

import copy
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from raypatch.desk.source.definitions import FUNCTIONS, Definition, Module, module_with, words_in
from raypatch.node.catalog.formats.folder import files_under
from raypatch.node.catalog.model import Contents
from raypatch.node.files.names import vendored_folder

_NEVER_PORTED = re.compile(r"(.*/)?(generated|tests|examples)/.*|_version\.py")
_DOCSTRING = re.compile(rb'(?ms)^ +r?""".*?"""\n')
_SIMILAR, _FEWEST_SHARED = 0.6, 3


class Place(NamedTuple):
    path: str
    name: str


class _Site:
    """The files of a Ray on disk. Each is read once, for all the Sources that start from them."""

    def __init__(self, folder: str) -> None:
        self._top = f"{folder}/ray"
        self.read = lru_cache(maxsize=None)(self._read)
        self.mentioning = lru_cache(maxsize=None)(self._mentioning)
        self.has_compiled = lru_cache(maxsize=None)(lambda word: word.encode() in self._compiled)

    def _read(self, path: str) -> bytes | None:
        file = Path(self._top, path)
        return file.read_bytes() if file.is_file() else None

    def _mentioning(self, word: str) -> list[str]:
        plain = re.escape(word.encode())
        whole = re.compile(rb"%s\b(?<!\w%s)" % (plain, plain))  # a leading \b is far slower
        return [path for path in self.paths if whole.search(self.read(path) or b"")]

    @cached_property
    def paths(self) -> list[str]:
        """Of Ray's own Python files."""
        paths = (file[len(self._top) + 1 :] for file in files_under(self._top))
        return sorted(filter(is_portable, paths))

    @cached_property
    def _compiled(self) -> bytes:
        return b"".join(file.read_bytes() for file in Path(self._top).glob("*.so"))


def is_portable(path: str) -> bool:
    """Whether it is one of Ray's own Python files."""
    return path.endswith(".py") and not (vendored_folder(path) or _NEVER_PORTED.fullmatch(path))


@lru_cache(maxsize=None)
def _defined(text: bytes) -> Counter[str]:
    found = re.findall(rb"(?m)^ *(?:async )?(?:def|class) (\w+)|^(?:    )?(\w+) ?[:=]", text)
    return Counter((heading or assigned).decode() for heading, assigned in found)


def _code_lines(text: bytes) -> set[bytes]:
    """Without comments, and without those such as `else:` that any function has."""
    return {line for line in map(bytes.strip, text.splitlines()) if line[6:] and line[:1] != b"#"}


class Source:
    def __init__(
        self, release: str, site: str, contents: Contents, beside: Sequence[str] = ()
    ) -> None:
        """`contents` replace files of the Ray in `site`. `beside` are folders of other packages."""
        self.release, self.site, self.contents, self.beside = release, site, contents, beside
        self._site = _Site(site)

    def changed(self, contents: Contents) -> Source:
        other = copy.copy(self)
        other.contents = {**self.contents, **contents}
        return other

    def read(self, path: str) -> bytes | None:
        return self.contents[path] if path in self.contents else self._site.read(path)

    def module(self, path: str) -> Module:
        return module_with(self.read(path) or b"")

    def definition(self, place: Place) -> Definition | None:
        return self.module(place.path).definitions.get(place.name)

    def text(self, place: Place) -> bytes:
        """Empty if this Ray has no such definition."""
        definition = self.definition(place)
        return self.module(place.path).text(definition) if definition else b""

    def is_compiled_in(self, word: str) -> bool:
        """Whether the name is in one of Ray's extension modules."""
        return self._site.has_compiled(word)

    def mentioning(self, word: str) -> list[str]:
        """Of Ray's own Python files."""
        kept = (path for path in self._site.mentioning(word) if path not in self.contents)
        own = (path for path, text in self.contents.items() if word in words_in(text or b""))
        return sorted([*kept, *filter(is_portable, own)])

    def named(self, short_name: str, other: Source | None = None) -> Iterator[Place]:
        """The functions, classes, members and variables of this name, in any file.

        With `other`, only in the files in which this Ray has more of them than that one has.
        """
        for path in self.defining(short_name, other):
            for definition in self.module(path).definitions.values():
                if definition.short_name == short_name:
                    yield Place(path, definition.name)

    def defining(self, short_name: str, other: Source | None = None) -> Iterator[str]:
        """The files that may have such a one. None is parsed, which takes far longer."""
        for path in self.mentioning(short_name):
            own, others = self.read(path) or b"", (other and other.read(path)) or b""
            if own != others and _defined(own)[short_name] > _defined(others)[short_name]:
                yield path

    def counterpart(self, place: Place, other: Source) -> Place | None:
        """Where this Ray has the other's definition, which may have been moved or renamed."""
        if self.definition(place):
            return place
        definition = other.definition(place)
        if definition is None:
            return None
        # One that the other Ray has too is another function, however alike they look.
        found = [e for e in self.named(definition.short_name, other) if not other.definition(e)]
        moved = [each for each in found if each.name == place.name]
        if len(moved) == 1:
            return moved[0]
        if not isinstance(definition.node, FUNCTIONS):
            return None
        near = (Place(place.path, name) for name in self.module(place.path).definitions)
        found += [each for each in near if not other.definition(each)]
        wanted = other.code(place).split()
        likeness = {each: self._likeness(each, wanted) for each in found}
        best = max(found, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= _SIMILAR else None

    def host(self, place: Place, other: Source) -> Place | None:
        """The function that has most lines of the other's here, before those were split off."""
        wanted = _code_lines(other.code(place))
        fewest = max(_FEWEST_SHARED, len(wanted) / 3)
        for paths in ([place.path], self._site.paths):
            near = (
                p for p in paths if sum(map((self.read(p) or b"").__contains__, wanted)) >= fewest
            )
            shared = {
                Place(path, name): len(wanted & _code_lines(self.code(Place(path, name))))
                for path in near
                for name, definition in self.module(path).definitions.items()
                if isinstance(definition.node, FUNCTIONS)
            }
            best = max(shared, key=shared.__getitem__, default=None)
            if best and shared[best] >= fewest:
                return best
        return None

    def code(self, place: Place) -> bytes:
        """Without docstrings, which are often written or reworded long after the code."""
        return _DOCSTRING.sub(b"", self.text(place))

    def _likeness(self, place: Place, words: list[bytes]) -> float:
        return SequenceMatcher(None, self.code(place).split(), words, autojunk=False).ratio()

    def path_of_module(self, name: str) -> str | None:
        """Of a module such as ray.data.block."""
        stem = os.path.join("", *name.split(".")[1:])
        paths = (f"{stem}.py", os.path.join(stem, "__init__.py"))
        is_rays = name.partition(".")[0] == "ray"
        return next((path for path in paths if is_rays and self.read(path) is not None), None)
