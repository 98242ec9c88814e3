"""Fixes and groups by name: the built-in ones, overlaid with users' folders."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from raypatch.errors import UsageError
from raypatch.node.catalog.formats.folder import EMPTY_MARK, format1_releases, read_folder
from raypatch.node.catalog.model import PORTED, Fix, LazyRows, widened

BASE, SECURITY, RECOMMENDED, UNBUNDLE, ALL = "base", "security", "recommended", "unbundle", "all"
RECOMMENDED_GROUPS = (BASE, SECURITY, "compat", "bugs")


class Catalog(NamedTuple):
    fixes: dict[str, Fix]
    absent: Mapping[str, list[str]] = {}
    """For each group, the members that a bundle was made without."""

    def overlaid(self, fixes: Mapping[str, Fix]) -> Catalog:
        """A fix replaces the one of its name, and stays in its groups, unless it only adds rows."""
        merged = dict(self.fixes)
        for name, fix in fixes.items():
            if name not in merged:
                merged[name] = fix
            elif fix.origin == PORTED:
                merged[name] = extended(merged[name], fix)
            else:
                groups = dict.fromkeys([*fix.groups, *merged[name].groups])
                merged[name] = fix._replace(groups=tuple(groups))
        return self._replace(fixes=dict(sorted(merged.items())))

    @property
    def groups(self) -> dict[str, list[str]]:
        found = {group: list(names) for group, names in self.absent.items()}
        for fix in self.fixes.values():
            recommended = [RECOMMENDED] if {*fix.groups} & {*RECOMMENDED_GROUPS} else []
            # Scripts that select `all` may be older than fixes which remove or require something.
            every = [ALL] if fix.is_only_pairs else []
            for group in {*fix.groups, *recommended, *every}:
                found.setdefault(group, []).append(fix.name)
        return found

    def group(self, name: str) -> list[Fix]:
        return [self.fixes[each] for each in self.groups.get(name, ()) if each in self.fixes]

    @property
    def usual(self) -> set[str]:
        """The names of the recommended fixes, and of a user's that are not optional."""
        plain = {fix.name for fix in self.fixes.values() if not fix.optional}
        return plain.union(fix.name for fix in self.group(RECOMMENDED))


def extended(fix: Fix, addition: Fix) -> Fix:
    """The added rows go first, so that a user's change to a ported pair takes effect."""
    only, upstream = addition.only or fix.only, addition.upstream_from or fix.upstream_from
    rows = LazyRows(lambda: widened([*addition.rows, *fix.rows]))
    return fix._replace(only=only, upstream_from=upstream, rows=rows)


def read_user_folder(folder: str, *, required: bool = True) -> dict[str, Fix]:
    exists = os.path.isdir(folder)
    fixes = read_folder(folder) if exists else {}
    if required and not (fixes or (exists and _was_emptied(folder))):
        raise UsageError(
            f"{folder} holds no fixes." if exists else f"There is no folder {folder!r}.",
            "--patches, like the setting `patches`, takes a folder of fixes. "
            "Make one from a diff with `raypatch import`.",
        )
    return fixes


def by_name(fixes: Iterable[Fix]) -> dict[str, Fix]:
    return {fix.name: fix for fix in sorted(fixes, key=lambda fix: fix.name)}


def _was_emptied(folder: str) -> bool:
    return os.path.exists(f"{folder}/{EMPTY_MARK}") or bool(format1_releases(folder))
