"""The state of each fix on one Ray: the installed one, or a release that the rows record."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from raypatch.errors import UnsupportedError, UsageError
from raypatch.node.catalog.catalog import Catalog
from raypatch.node.catalog.coverage import recorded_releases, resolve_recorded
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import USER, Fix, Pair, Resolved
from raypatch.node.catalog.request import Request, Selection
from raypatch.node.catalog.selection import available, chosen_names, require_rows, select
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.kept_selection import applied_fixes, selection_in_force
from raypatch.node.target.locate import locate
from raypatch.node.target.state import NO_STATE
from raypatch.node.target.survey import Survey

DEFAULT_RELEASE = "2.9.3"
APPLIED, AVAILABLE, UNSUPPORTED = "applied", "available", "unsupported"


class Listed(NamedTuple):
    fix: Fix
    resolved: Resolved | None
    state: str
    """applied, available, upstream, unaffected, or unsupported if it has no row."""
    selected: bool
    new: bool
    """The request that the node was given would add it today."""
    release: str

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.resolved.pairs if self.resolved else ()


class View(NamedTuple):
    request: Request
    release: str
    survey: Survey | None
    """None where that release is not the installed one."""

    @property
    def applied(self) -> dict[str, Fix]:
        return applied_fixes(self.survey) if self.survey else {}

    def selection(self) -> Selection:
        """What `apply` would make of the request."""
        selection = select(self.request, lambda: self.applied)
        return selection_in_force(selection, self.survey) if self.survey else selection

    def needed(self) -> list[Resolved]:
        """The selection's fixes, loaded. Raises if one has no row."""
        found = require_rows(self.resolve(self.selection().fixes), self.release)
        return load(found, self.survey.stock if self.survey else None)

    def listed(self) -> list[Listed]:
        """The selected fixes first. --only and --skip narrow the list to those."""
        catalog, selected, applied = available(self.request), self.selection().fixes, self.applied
        own = {name: fix for name, fix in applied.items() if fix.origin == USER}
        fixes = {**applied, **catalog.fixes, **({} if self.request.patches else own)}
        found, new = self.resolve(fixes), self._new(catalog)
        if self.survey:  # an adapted fix has no row but the one in the state
            found.update((e.name, found[e.name] or e) for e in self.survey.state.fixes)
        others = [] if self.request.only or self.request.skip else sorted(fixes.keys() - selected)
        listed = []
        for name in [*selected, *others]:
            state = APPLIED if name in applied else _state(found[name])
            is_new = name in new and state == AVAILABLE
            fix = fixes.get(name) or selected[name]
            listed.append(Listed(fix, found[name], state, name in selected, is_new, self.release))
        return listed

    def resolve(self, fixes: dict[str, Fix]) -> dict[str, Resolved | None]:
        if self.survey is None:
            return resolve_recorded(fixes.values(), self.release)
        stock = self.survey.stock_hash
        return {name: fix.resolve(self.release, stock) for name, fix in fixes.items()}

    def _new(self, catalog: Catalog) -> set[str]:
        state = self.survey.state if self.survey else NO_STATE
        asked = state.request if state.pinned else Request()
        if state.fixes and asked is not None:
            own = {name: fix for name, fix in catalog.fixes.items() if fix.origin == USER}
            offered = own if asked.no_builtin else catalog.fixes
            with suppress(UsageError):  # it names a fix or group of a folder that is not given now
                return chosen_names(asked, Catalog({**self.applied, **offered}))
        return set()


def view(request: Request, interpreter: Interpreter, release: str | None) -> View:
    with suppress(UnsupportedError):
        survey = Survey(locate(interpreter))
        if release in (None, survey.release):
            return View(request, survey.release, survey)
    if release and release not in recorded_releases(available(request).fixes.values()):
        raise UnsupportedError(
            f"No fixes are recorded for Ray {release}, and it is not the installed one.",
            "Name an install of it with --python, or see `raypatch port --help`.",
        )
    return View(request, release or DEFAULT_RELEASE, None)


def _state(resolved: Resolved | None) -> str:
    if resolved is None:
        return UNSUPPORTED
    return AVAILABLE if resolved.pairs else resolved.row.outcome
