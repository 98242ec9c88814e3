"""What a name in a request stands for: a fix, a group or an advisory."""

from __future__ import annotations

from collections.abc import Iterable

from raypatch.errors import UsageError
from raypatch.node.catalog.builtin import security_fixes
from raypatch.node.catalog.catalog import SECURITY, Catalog
from raypatch.node.catalog.model import BUILTIN
from raypatch.node.catalog.request import Step

OWN = "own:"
"""Before a group's name, it leaves out the built-in members."""


class Names:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._fixes, self.groups = catalog, catalog.fixes, catalog.groups

    def is_group(self, name: str) -> bool:
        """A fix's name wins over a group's."""
        return name in self.groups and name not in self._fixes

    def is_optional(self, name: str) -> bool:
        """Rows that a folder adds to a built-in fix do not select it."""
        return self._fixes[name].optional or self._fixes[name].origin == BUILTIN

    def members(self, name: str) -> list[str]:
        """Empty for a name that is not known."""
        if name.startswith(OWN):
            inner = self.groups.get(name[len(OWN) :], ())
            return [n for n in inner if n in self._fixes and self._fixes[n].origin != BUILTIN]
        if name in self._fixes or any(name in names for names in self._catalog.absent.values()):
            return [name]
        return self.groups.get(name) or self._closing(name)

    def needed_by(self, name: str) -> list[str]:
        """What a fix needs, directly or through others."""
        found = [name]
        for each in found:
            needs = self._fixes[each].needs if each in self._fixes else ()
            found += [other for other in needs if other not in found and other in self._fixes]
        return found[1:]

    def chosen_by(self, steps: Iterable[Step]) -> set[str]:
        chosen: set[str] = set()
        for name, adds in steps:
            members = self.members(name)
            if adds:
                chosen.update(members, *map(self.needed_by, members))
            else:
                chosen.difference_update(members)
        return chosen

    def require_known(self, names: Iterable[str]) -> None:
        for name in names:
            if not self.members(name):
                raise self._unknown(name)

    def _closing(self, name: str) -> list[str]:
        from raypatch.node.catalog.advisories import find_advisory

        published = find_advisory(name)
        ids = set(map(str.upper, published.ids if published else [name]))
        # A bundle knows the security fixes that it was made without.
        absent = self._catalog.absent.get(SECURITY, ())
        fixes = [*self._fixes.values(), *(fix for fix in security_fixes() if fix.name in absent)]
        return [fix.name for fix in fixes if ids.intersection(map(str.upper, fix.advisories))]

    def _unknown(self, name: str) -> UsageError:
        from raypatch.node.catalog.advisories import find_advisory

        published = find_advisory(name)
        if published is None:
            hint = _suggest(name, [*self._fixes, *self.groups])
            message = f"There is no fix named {name!r}, and no such group or advisory."
            return UsageError(message, hint)
        first = published.cured_in
        cure = first and f"Ray {first} and later releases do not have it."
        hint = published.action or cure or "A built-in fix does, so leave out --no-builtin."
        return UsageError(f"No available fix closes {published.id}.", hint)


def _suggest(name: str, known: Iterable[str]) -> str:
    import difflib

    if name in ("default", "defaults"):
        return "The default fixes are the group `recommended`."
    close = difflib.get_close_matches(name, list(known), n=1)
    if close:
        return f"Did you mean {close[0]}?"
    return (
        "See `list` for the names. Your own fixes need --patches DIR, "
        "and a bundle contains only the fixes that it was made with."
    )
