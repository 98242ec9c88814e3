"""A request: the fixes that a Ray is to have. Its state file holds it, and so does its hook."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from raypatch.node.catalog.catalog import RECOMMENDED
from raypatch.node.catalog.model import Fix


class Step(NamedTuple):
    name: str
    """Of a fix, a group or an advisory."""
    adds: bool = True
    """If not, it takes those fixes out."""


class Request(NamedTuple):
    steps: tuple[Step, ...] = ()
    """They start from no fixes, and the last step that names a fix decides."""
    own: Mapping[str, Fix] = {}
    """What the catalogue cannot supply: a user's fixes, and rows that were added to its own."""
    adapted: Mapping[str, str] = {}
    """For each fix to which `--adapt` added a row, the version that it started from."""

    @property
    def names(self) -> set[str]:
        return {step.name for step in self.steps}

    def followed_by(self, steps: Iterable[Step]) -> Request:
        """Only the last step of each name is kept, since it undoes any before it."""
        by_name: dict[str, Step] = {}
        for step in (*self.steps, *steps):
            by_name.pop(step.name, None)
            by_name[step.name] = step
        return self._replace(steps=tuple(by_name.values()))


DEFAULT_REQUEST = Request((Step(RECOMMENDED),))


class Selection(NamedTuple):
    """A request, and the fixes that it stands for in today's catalogue."""

    request: Request
    fixes: dict[str, Fix]
    groups: Mapping[str, list[str]] = {}
    """Those of that catalogue."""
    is_whole: bool = True
    """It is not if a bundle was made without some fix that the request names."""
    kept: bool = False
    """The run named no fix, and Ray's request is not the default one."""
    identity: str = ""
    """If it is that of an installed package, the hash that the package has for it."""


NO_FIXES = Selection(Request(), {})
