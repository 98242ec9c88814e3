"""What is wrong with a port, as far as its text shows."""

from __future__ import annotations

from raypatch.desk.checks.undefined_names import undefined_name_warnings
from raypatch.desk.cure.calls import misfits
from raypatch.desk.cure.companions import attributes_given, own_attribute
from raypatch.desk.cure.results import left_behind
from raypatch.desk.source.definitions import nodes_in
from raypatch.desk.source.source import Source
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
    undefined = undefined_name_warnings(contents, ray.read)
    unset = (each for path in paths for each in _no_longer_set(path, ray, cured))
    return undefined or [*misfits(*rays, paths), *left_behind(*rays, paths), *unset]


def _no_longer_set(path: str, before: Source, after: Source) -> list[str]:
    """The attributes that the file still reads, though the port took out what set them."""
    was_set, _ = _attributes(before.read(path))
    is_set, is_read = _attributes(after.read(path))
    lost = sorted(is_read & was_set - is_set)
    return [f"{name_of(path)} still reads self.{name}, which nothing sets now" for name in lost]


def _attributes(content: bytes | None) -> tuple[set[str], set[str]]:
    """Those that a file sets or has a function for, and those that it reads from `self`."""
    nodes = nodes_in(content or b"")
    return attributes_given(nodes), set(filter(None, map(own_attribute, nodes)))
