"""The state of each fix on one Ray: the installed one, or a release that the rows record."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from raypatch.errors import UnsupportedError
from raypatch.node.catalog.coverage import recorded_releases, resolve_recorded
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import Fix, Pair, Resolved
from raypatch.node.catalog.request import Selection
from raypatch.node.catalog.selection import available, require_rows, select
from raypatch.node.target.held_request import applied_fixes, selection_for
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.locate import locate
from raypatch.node.target.survey import Survey

DEFAULT_RELEASE = "2.9.3"
APPLIED, NEEDED, UNSUPPORTED = "applied", "needed", "unsupported"


class Listed(NamedTuple):
    fix: Fix
    resolved: Resolved | None
    state: str
    """applied, needed, upstream, unaffected, or unsupported if it has no row."""
    selected: bool
    new: bool
    """A plain `apply` would add it to this patched Ray."""
    release: str

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.resolved.pairs if self.resolved else ()


class View(NamedTuple):
    flags: Flags
    release: str
    survey: Survey | None
    """None where that release is not the installed one."""

    @property
    def applied(self) -> dict[str, Fix]:
        return applied_fixes(self.survey) if self.survey else {}

    def selection(self) -> Selection:
        """What `apply` would make of the flags."""
        return selection_for(self.flags, self.survey) if self.survey else select(self.flags)

    def amended(self) -> Selection:
        """Ray's own request, with what the folders add. Settings go before it, as for `apply`."""
        flags = Flags(self.flags.patches, settings=self.flags.settings)
        if not (self.survey and (self.survey.state.files or self.survey.tree.hook_bundle)):
            flags = flags._replace(no_builtin=self.flags.no_builtin)
        return self._replace(flags=flags).selection()

    def needed(self) -> list[Resolved]:
        """The selection's fixes, loaded. Raises if one has no row."""
        found = require_rows(self.resolve(self.selection().fixes), self.release)
        return load(found, self.survey.stock if self.survey else None)

    def listed(self) -> list[Listed]:
        """The selected fixes first. --only and --skip narrow the list to those."""
        selected, applied = self.selection().fixes, self.applied
        fixes = {**applied, **available(self.flags).fixes, **selected}
        found, new = self.resolve(fixes), self.amended().fixes if applied else {}
        others = [] if self.flags.only or self.flags.skip else sorted(fixes.keys() - selected)
        listed = []
        for name in [*selected, *others]:
            state = APPLIED if name in applied else _state(found[name])
            facts = (state, name in selected, name in new and state == NEEDED, self.release)
            listed.append(Listed(fixes[name], found[name], *facts))
        return listed

    def resolve(self, fixes: dict[str, Fix]) -> dict[str, Resolved | None]:
        if self.survey is None:
            return resolve_recorded(fixes.values(), self.release)
        stock = self.survey.stock_hash
        return {name: fix.resolve(self.release, stock) for name, fix in fixes.items()}


def view(flags: Flags, interpreter: Interpreter, release: str | None) -> View:
    with suppress(UnsupportedError):
        survey = Survey(locate(interpreter))
        if release in (None, survey.release):
            return View(flags, survey.release, survey)
    if release and release not in recorded_releases(available(flags).fixes.values()):
        raise UnsupportedError(
            f"No fixes are recorded for Ray {release}, and it is not the installed one.",
            "Name an install of it with --python, or see `raypatch port --help`.",
        )
    return View(flags, release or DEFAULT_RELEASE, None)


def _state(resolved: Resolved | None) -> str:
    if resolved is None:
        return UNSUPPORTED
    return NEEDED if resolved.pairs else resolved.row.outcome
