"""Pins: the clashes with other packages that no fix cures."""

from __future__ import annotations

from typing import Any, NamedTuple

from raypatch.node import BUILTIN_FIXES
from raypatch.node.catalog.builtin import builtin_document, known_releases
from raypatch.node.catalog.formats.fix_json import check_requirement, fix_from_json
from raypatch.node.catalog.model import BUILTIN, Fix
from raypatch.node.catalog.releases import first_after, in_span
from raypatch.node.catalog.validation import check_name, check_span
from raypatch.node.files.documents import member, strings

PINS_FILE = "pins/pins.json"


class Pin(NamedTuple):
    about: Fix
    """Its name, reason, symptoms and check, as of a fix that has no rows."""
    requirements: tuple[str, ...]
    releases: tuple[str, ...]
    """The spans of releases on which its check showed the clash."""
    hides: tuple[str, ...]
    """Where Ray itself asks for this pin: the fixes whose defects only that keeps from showing."""

    @property
    def cured_in(self) -> str | None:
        known = known_releases()
        return first_after(filter(self.is_for, known), known)

    def is_for(self, release: str) -> bool:
        return any(in_span(release, span) for span in self.releases)


class Pins(NamedTuple):
    pins: list[Pin]
    tested_with: tuple[str, ...]
    """The newest packages with which the compat fixes were proven, each as NAME==VERSION."""


def read_pins() -> Pins:
    with builtin_document(PINS_FILE) as document:
        pins = [_pin(name, entry) for name, entry in member(document, "pins", dict).items()]
        return Pins(pins, strings(document, "tested_with", check_requirement))


def _pin(name: str, entry: Any) -> Pin:
    own = {"requirements": check_requirement, "releases": check_span, "hides": check_name}
    values = [strings(entry, key, check) for key, check in own.items()]
    about = fix_from_json({key: entry[key] for key in entry.keys() - own.keys()}, name, BUILTIN)
    return Pin(about._replace(check=f"{BUILTIN_FIXES}/pins/{name}.py"), *values)
