"""`declare` and `drop`: say which releases a fix is for, or remove it from some or all."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.folder.rows import without_releases
from raypatch.desk.folder.store import Changes, Fixes, update
from raypatch.errors import UsageError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.catalog import read_user_folder
from raypatch.node.catalog.coverage import recorded_releases
from raypatch.node.catalog.formats.folder import DamagedError
from raypatch.node.catalog.model import PORTED, Fix
from raypatch.node.catalog.releases import in_span
from raypatch.node.catalog.validation import check_line, check_name, check_release, check_span


class Description(NamedTuple):
    """What the user said about a fix. None leaves that part as it is."""

    reason: str | None = None
    link: str | None = None
    optional: bool | None = None
    groups: tuple[str, ...] | None = None
    advisories: tuple[str, ...] | None = None
    only: tuple[str, ...] | None = None
    upstream_from: str | None = None

    def given_to(self, fix: Fix) -> Fix:
        fix = fix._replace(**{k: v for k, v in self._asdict().items() if v is not None})
        try:
            return fix._replace(
                name=check_name(fix.name),
                reason=check_line(" ".join(fix.reason.split())),
                link=check_line(fix.link),
                groups=tuple(map(check_name, fix.groups)),
                advisories=tuple(map(check_name, fix.advisories)),
                only=tuple(map(check_span, fix.only)),
                upstream_from=fix.upstream_from and check_release(fix.upstream_from),
            )
        except ValueError as error:
            hint = "Use another value. See the command's --help for an example."
            raise UsageError(f"{error}.", hint) from error


def declare(folder: str, name: str, description: Description) -> tuple[Fix, list[str]]:
    """Returns the updated fix, and notes for the user."""
    found = []

    def change(own: Fixes) -> Changes:
        shipped = builtin().fixes.get(name)
        addition = shipped and Fix(name, shipped.reason, optional=shipped.optional, origin=PORTED)
        fix = own.get(name) or addition
        if fix is None:
            raise _no_such_fix(folder, name, own)
        found.append(description.given_to(fix))
        return {name: found[0]}

    notes = update(folder, change)
    return found[0], notes


def drop(folder: str, name: str | None, spans: Sequence[str]) -> tuple[list[str], list[str]]:
    """Remove a fix, or some releases from it or from every fix. Gives the releases, and notes."""
    Description(only=tuple(spans)).given_to(Fix("spans", ""))
    read_user_folder(folder)
    dropped: list[str] = []

    def change(own: Fixes) -> Changes:
        if name is not None and name not in own:
            raise _no_such_fix(folder, name, own)
        if name is not None and not spans:
            with suppress(DamagedError):  # a damaged fix must still be removable
                dropped.extend(own[name].releases)
            return {name: None}
        fixes = [fix for fix in own.values() if name in (None, fix.name)]
        recorded = recorded_releases(fixes)
        dropped.extend(r for r in recorded if any(in_span(r, span) for span in spans))
        if not dropped:
            hint = f"It has {', '.join(recorded) or 'no release'}."
            raise UsageError(f"{name or folder} has nothing for Ray {', '.join(spans)}.", hint)
        touched = [fix for fix in fixes if set(fix.releases).intersection(dropped)]
        return {fix.name: _without(fix, dropped) for fix in touched}

    return dropped, update(folder, change)


def _without(fix: Fix, releases: Sequence[str]) -> Fix | None:
    """A fix that has no rows left is removed too, unless that would delete its check.py."""
    rows = without_releases(fix.rows, releases)
    # A declaration that came from one release's format 1 manifest is dropped with that release.
    declared = {release for row in fix.rows if row.is_declared for release in row.releases}
    lasts = fix.upstream_from not in declared.intersection(releases)
    fix = fix._replace(rows=rows, upstream_from=fix.upstream_from if lasts else "")
    return fix if rows or fix.check else None


def _no_such_fix(folder: str, name: str, own: Fixes) -> UsageError:
    return UsageError(f"{folder} has no fix named {name!r}.", f"It has {', '.join(own) or 'none'}.")
