"""Ray's published advisories, and the built-in fixes whose rows say where each is open."""

from __future__ import annotations

from typing import Any, NamedTuple

from raypatch.errors import PatchError
from raypatch.node import BUILTIN_FIXES, IN_BUNDLE
from raypatch.node.catalog.catalog import SECURITY, shipped
from raypatch.node.catalog.formats.bundle import (
    fixes_from_json,
    fixes_to_json,
    own_bundle,
    read_member,
)
from raypatch.node.catalog.formats.fix_json import FORMAT
from raypatch.node.catalog.loading import load_every_row
from raypatch.node.catalog.model import BUILTIN, Fix
from raypatch.node.catalog.request import Selection
from raypatch.node.catalog.validation import check_line, check_name, check_release
from raypatch.node.files.documents import dump_compact, member, parse_document, strings
from raypatch.node.files.reading import read_file

CARRIED_ADVISORIES = "raypatch/advisories.json"
_FILE = "advisories.json"


class Published(NamedTuple):
    id: str
    aliases: tuple[str, ...]
    severity: str
    summary: str
    cured_in: str
    """If no fix closes it, the first release without it. Otherwise the fix's rows decide."""
    action: str


class Advisories(NamedTuple):
    as_of: str
    published: list[Published]
    fixes: dict[str, Fix]
    """Built-in fixes: at least the security ones, and any that share a file with those."""

    @property
    def security_fixes(self) -> list[Fix]:
        return [fix for fix in self.fixes.values() if SECURITY in fix.groups]


def read_advisories() -> Advisories:
    path = f"{BUILTIN_FIXES}/{CARRIED_ADVISORIES}" if IN_BUNDLE else f"{BUILTIN_FIXES}/{_FILE}"
    try:
        data = read_member(BUILTIN_FIXES, CARRIED_ADVISORIES) if IN_BUNDLE else read_file(path)
        document = parse_document(data or b"", FORMAT)
        fixes = own_bundle().catalog.fixes if IN_BUNDLE else shipped().fixes
        fixes = {**fixes, **fixes_from_json(member(document, "fixes", dict, {}))}
        return Advisories(
            member(document, "as_of", str),
            list(map(_published, member(document, "advisories", list))),
            {name: fix for name, fix in fixes.items() if fix.origin == BUILTIN},
        )
    except ValueError as error:
        raise PatchError(f"{path} is damaged: {error}.", "Reinstall raypatch.") from error


def dump_advisories(selection: Selection) -> bytes:
    """For a bundle, with the rows that `audit` needs and that its selection lacks."""
    known = read_advisories()
    guarded = {path for fix in known.security_fixes for path in fix.paths}
    carried = {name for name, fix in selection.fixes.items() if fix.origin == BUILTIN}
    fixes = [f for f in known.fixes.values() if f.name not in carried and guarded & {*f.paths}]
    document = {
        "format": FORMAT,
        "as_of": known.as_of,
        "advisories": [advisory._asdict() for advisory in known.published],
        "fixes": fixes_to_json(map(load_every_row, fixes)),
    }
    return dump_compact(document)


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
