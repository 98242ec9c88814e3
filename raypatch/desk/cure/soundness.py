"""What is wrong with a port, as far as its text shows.

The user's command runs little of Ray, so a port can pass it with only half of a change.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import PathFinder

from raypatch.desk.checks.undefined_names import undefined_name_warnings
from raypatch.desk.cure.attributes import attribute_flaws
from raypatch.desk.cure.calls import calls_lost, misfits
from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.cure.results import left_behind
from raypatch.desk.source.definitions import nodes_in, variables_in
from raypatch.desk.source.source import Place, Source
from raypatch.node.catalog.model import Contents
from raypatch.node.files.names import name_of


def flaws_of(contents: Contents, ray: Source, origin: Source) -> list[str]:
    """`contents` are files of `ray`, with changes from `origin`."""
    cured, paths = ray.changed(contents), sorted(contents)
    if not paths:
        return ["this Ray has those changes already"]
    if broken := [name_of(path) for path in paths if not cured.module(path).tree]:
        return [f"the merged {' and '.join(broken)} cannot be parsed"]
    rays = ray, cured, origin
    finders = attribute_flaws, _never_made, _half_merged
    return (
        undefined_name_warnings(contents, ray.read)
        or [flaw for find in finders for path in paths for flaw in find(path, *rays)]
        or [*misfits(*rays, paths), *left_behind(*rays, paths)]
    )


def dropped_calls(contents: Contents, ray: Source, cure: Iterable[Change]) -> list[str]:
    """Those that the port takes from this Ray, though Ray's own cure took out no such call.

    A release between dropped it, after it had moved that work to a place that this Ray lacks.
    """
    cured = ray.changed(contents)
    places = Difference(ray, cured).places(contents)
    known = b"".join([*map(cured.text, places), *(change.before for change in cure)])
    return [
        f"{place.name} in {name_of(place.path)} would lose its call of {name}"
        for place in places
        for name in sorted(calls_lost(ray.text(place), known, ray))
    ]


def missing_packages(contents: Contents, ray: Source, search_path: Sequence[str]) -> list[str]:
    """An import inside a function fails only when that runs."""
    return [
        f"{name_of(path)} would import {name}, which is not installed"
        for path, content in sorted(contents.items())
        for name in sorted(_packages(content) - _packages(ray.read(path)))
        if name not in ("ray", *sys.builtin_module_names)
        and not PathFinder.find_spec(name, search_path)
    ]


def _packages(content: bytes | None) -> set[str]:
    nodes = nodes_in(content or b"")
    names = [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module and not n.level]
    return {name.partition(".")[0] for name in names}


def _never_made(path: str, before: Source, after: Source, origin: Source) -> Iterator[str]:
    """A new class whose methods the port calls, on what this Ray still makes of another type."""
    definitions = after.module(path).definitions
    new = {each.owner for each in definitions.values()} - before.module(path).definitions.keys()
    for owner in sorted(new - variables_in(after.read(path) or b"", ast.Load) - {""}):
        if not before.mentioning(owner) and after.mentioning(owner) == [path]:
            names = (each.short_name for each in definitions.values() if each.owner == owner)
            if any(not before.mentioning(n) and after.mentioning(n) != [path] for n in names):
                yield f"nothing makes a {owner} of {name_of(path)}, yet its methods are called"


def _half_merged(path: str, before: Source, after: Source, origin: Source) -> Iterator[str]:
    """As when a loop becomes `while True`, and keeps its old flag or lacks a new `break`."""
    for name in sorted(before.module(path).definitions.keys() & after.module(path).definitions):
        old, new, theirs = (each.text(Place(path, name)) for each in (before, after, origin))
        if old != new:
            unread = variables_in(old, ast.Load) - variables_in(new, ast.Load)
            unread -= variables_in(theirs, ast.Store)
            for variable in sorted(unread & variables_in(new, ast.Store)):
                yield f"{name} in {name_of(path)} sets {variable}, which nothing reads"
            own = _exits(new)
            if any(own[c] < n for c, n in _exits(theirs).items() if c in own.keys() - _exits(old)):
                yield f"{name} in {name_of(path)} has a new loop, and not all that ends it"


def _exits(text: bytes) -> dict[str, int]:
    """The number of `break` and `return` statements in each `while` loop, by its condition."""
    return {
        ast.dump(loop.test): sum(isinstance(n, (ast.Break, ast.Return)) for n in ast.walk(loop))
        for loop in nodes_in(text)
        if isinstance(loop, ast.While)
    }
