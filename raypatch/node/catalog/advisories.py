"""Ray's published advisories."""

from __future__ import annotations

from typing import Any, NamedTuple

from raypatch.node.catalog.builtin import builtin_document
from raypatch.node.catalog.validation import check_line, check_name, check_release
from raypatch.node.files.documents import member, strings

ADVISORIES_FILE = "advisories.json"


class Published(NamedTuple):
    id: str
    aliases: tuple[str, ...]
    severity: str
    summary: str
    cured_in: str
    """If no fix closes it, the first release without it. Otherwise the fix's rows decide."""
    action: str

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.aliases)


class Advisories(NamedTuple):
    as_of: str
    published: list[Published]


def read_advisories() -> Advisories:
    with builtin_document(ADVISORIES_FILE) as document:
        published = list(map(_published, member(document, "advisories", list)))
        return Advisories(member(document, "as_of", str), published)


def find_advisory(name: str) -> Published | None:
    """By any of its ids, in any case."""
    published = read_advisories().published
    return next((each for each in published if name.upper() in map(str.upper, each.ids)), None)


def _published(entry: Any) -> Published:
    cured_in = member(entry, "cured_in", str, "")
    return Published(
        check_name(member(entry, "id", str)),
        strings(entry, "aliases", check_name),
        check_name(member(entry, "severity", str)),
        check_line(member(entry, "summary", str)),
        cured_in and check_release(cured_in),
        check_line(member(entry, "action", str, "")),
    )
