"""The selection flags of one run, and the project's settings, which have the same form."""

from __future__ import annotations

import os
from typing import Iterable, NamedTuple, Union  # for aliases, on Python 3.8

from raypatch.errors import UsageError

PathLike = Union[str, os.PathLike]  # type: ignore[type-arg]  # not generic on Python 3.8
Paths = Union[PathLike, Iterable[PathLike]]
Names = Union[str, Iterable[str]]


class Flags(NamedTuple):
    patches: tuple[str, ...] = ()
    defaults: bool = False
    no_builtin: bool = False
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    with_: tuple[str, ...] = ()
    settings: Flags | None = None
    config: str = ""
    """The file that holds the settings."""

    @property
    def is_given(self) -> bool:
        return self != Flags()

    @property
    def replaces(self) -> bool:
        """Whether the request that Ray has does not count."""
        return bool(self.defaults or self.no_builtin or self.only or self.settings)

    @property
    def folders(self) -> tuple[str, ...]:
        return (*(self.settings.patches if self.settings else ()), *self.patches)

    @property
    def has_builtin(self) -> bool:
        return not (self.no_builtin or (self.settings and self.settings.no_builtin))

    def to_words(self) -> list[str]:
        switches = {"--defaults": self.defaults, "--no-builtin": self.no_builtin}
        lists = {"--only": self.only, "--skip": self.skip, "--with": self.with_}
        return [
            *(flag for flag, is_set in switches.items() if is_set),
            *(word for folder in self.patches for word in ("--patches", folder)),
            *(word for flag, names in lists.items() if names for word in (flag, ",".join(names))),
        ]


def make_flags(
    patches: Paths = (),
    defaults: bool = False,
    no_builtin: bool = False,
    only: Names = (),
    skip: Names = (),
    with_: Names = (),
) -> Flags:
    """Takes one value or several, and commas between names. RAYPATCH_PATCHES is the default."""
    if defaults and (no_builtin or only):
        raise UsageError("--defaults contradicts --only and --no-builtin.", "Leave one out.")
    given = [patches] if isinstance(patches, (str, os.PathLike)) else patches
    inherited = os.environ.get("RAYPATCH_PATCHES", "").split(os.pathsep)
    folders = tuple(os.fspath(path) for path in given) or tuple(filter(None, inherited))
    only, skip, with_ = map(split_names, (only, skip, with_))
    return Flags(folders, defaults, no_builtin, only, skip, with_)


def split_names(names: Names) -> tuple[str, ...]:
    # An empty name stays, to be refused: --only "$UNSET" must not mean "all of them".
    texts = [names] if isinstance(names, str) else names
    return tuple(name.strip() for text in texts for name in text.rstrip(", ").split(","))
