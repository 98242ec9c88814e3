"""A request, which is the selection flags as someone gave them, and the fixes that it selects."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Iterable, NamedTuple, Union  # for aliases, on Python 3.8

from raypatch.errors import UsageError
from raypatch.node.catalog.model import Fix
from raypatch.node.catalog.validation import check_name
from raypatch.node.files.documents import member, strings

PathLike = Union[str, os.PathLike]  # type: ignore[type-arg]  # not generic on Python 3.8
Paths = Union[PathLike, Iterable[PathLike]]
Names = Union[str, Iterable[str]]


class Request(NamedTuple):
    patches: tuple[str, ...] = ()
    defaults: bool = False
    no_builtin: bool = False
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    with_: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.only, *self.skip, *self.with_)

    @property
    def is_given(self) -> bool:
        return self != Request()

    def to_flags(self) -> list[str]:
        switches = {"--defaults": self.defaults, "--no-builtin": self.no_builtin}
        lists = {"--only": self.only, "--skip": self.skip, "--with": self.with_}
        return [
            *(flag for flag, is_set in switches.items() if is_set),
            *(word for folder in self.patches for word in ("--patches", folder)),
            *(word for flag, names in lists.items() if names for word in (flag, ",".join(names))),
        ]

    def to_json(self) -> dict[str, object]:
        """Without the folders, whose paths mean nothing on another machine."""
        names = {"only": self.only, "skip": self.skip, "with": self.with_}
        return {"no_builtin": self.no_builtin, **{k: sorted(set(v)) for k, v in names.items()}}


class Selection(NamedTuple):
    """The fixes that a Ray is to have."""

    fixes: dict[str, Fix]
    request: Request | None = None
    """None if raypatch 0.1 made the selection."""
    given: bool = False
    """The user asked for these fixes, so they replace whatever a node has."""
    pinned: bool = False
    """These are not simply the defaults, so a later run with no selection keeps them."""
    kept: bool = False
    """They are the node's earlier selection."""
    groups: Mapping[str, list[str]] = {}
    """The groups of the catalogue that the fixes were chosen from."""
    adapted: Mapping[str, str] = {}
    """For each fix that `--adapt` fitted or found needless, the version that it started from."""
    skipped: frozenset[str] = frozenset()
    """The fixes that --skip stands for."""


def request_from_json(entry: Any) -> Request | None:
    """Raises ValueError."""
    if entry is None:
        return None
    names = (strings(entry, key, check_name) for key in ("only", "skip", "with"))
    return Request((), False, member(entry, "no_builtin", bool, False), *names)


def make_request(
    patches: Paths, defaults: bool, no_builtin: bool, only: Names, skip: Names, with_: Names
) -> Request:
    """Takes one value or several, and commas between names. RAYPATCH_PATCHES is the default."""
    if defaults and (no_builtin or only):
        raise UsageError("--defaults contradicts --only and --no-builtin.", "Leave one out.")
    given = [patches] if isinstance(patches, (str, os.PathLike)) else patches
    inherited = os.environ.get("RAYPATCH_PATCHES", "").split(os.pathsep)
    folders = tuple(os.fspath(path) for path in given) or tuple(filter(None, inherited))
    return Request(folders, defaults, no_builtin, *map(split_names, (only, skip, with_)))


def split_names(names: Names) -> tuple[str, ...]:
    # An empty name stays, to be refused: --only "$UNSET" must not mean "all of them".
    texts = [names] if isinstance(names, str) else names
    return tuple(name.strip() for text in texts for name in text.rstrip(", ").split(","))
