"""The fixes that a bundle carries, in place of the built-in ones."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from raypatch.node import BUILTIN_FIXES
from raypatch.node.catalog import model
from raypatch.node.catalog.catalog import SECURITY, Catalog
from raypatch.node.catalog.formats.fix_json import FORMAT, fix_from_json, fix_to_json
from raypatch.node.catalog.formats.hashes_json import may_describe, rows_from_json, rows_to_json
from raypatch.node.catalog.formats.state_entry import diff_from_text, diff_to_text, pack, unpack
from raypatch.node.catalog.model import Fix, LazyRows, Pair, Resolved, Row, StockHash
from raypatch.node.catalog.request import Selection, request_from_json
from raypatch.node.files.documents import dump_document, member, parse_document
from raypatch.node.files.reading import sha256

CARRIED = "raypatch/catalog.json"
CARRIED_FORMAT1 = "raypatch/carried.json"
"""Where a bundle of 0.1 has its fixes, and where 0.1 looks for a hook's selection."""
_NEWER_KEYS = ("threads", "symptoms", "caveats", "requires", "removes")


class Carried(NamedTuple):
    catalog: Catalog
    selection: Selection
    """What the bundle was made with."""
    security_fixes: list[Fix]
    """All the built-in ones, for `audit`."""


def dump_carried(selection: Selection, unselected: Iterable[Fix]) -> bytes:
    """`unselected` are the security fixes that the selection lacks. Every row must be loaded."""
    groups = sorted(selection.groups.items())
    absent = {group: sorted(set(names).difference(selection.fixes)) for group, names in groups}
    document = {
        "format": FORMAT,
        "given": selection.given,
        "pinned": selection.pinned,
        "request": selection.request and selection.request.to_json(),
        "source": "",  # for raypatch 0.2, which takes this to mean "unknown"
        "adapted": selection.adapted,
        "absent": absent,
        "fixes": _fixes_to_json(fix for fix in selection.fixes.values() if fix.is_only_pairs),
        # Apart, or raypatch 0.2 would read a hook's bundle and apply just the pairs of these.
        "more": _fixes_to_json(fix for fix in selection.fixes.values() if not fix.is_only_pairs),
        "unselected": _fixes_to_json(unselected),
    }
    return json.dumps(document, separators=(",", ":")).encode()


def dump_for_format1(selection: Selection, applied: Iterable[Resolved], release: str) -> bytes:
    """The selection as raypatch 0.1 reads it, for just the Ray that has it now."""
    fixes = [pack(fix, release) for fix in applied if fix.fix.is_only_pairs]
    flags = {"given": selection.given, "pinned": selection.pinned}
    return dump_document({"format": 1, **flags, "fixes": fixes})


@lru_cache(maxsize=1)
def own_bundle() -> Carried:
    return carried_by(BUILTIN_FIXES)


def read_member(bundle: str, name: str) -> bytes | None:
    import zipimport

    archive = zipimport.zipimporter(bundle)
    try:
        return archive.get_data(name)
    except OSError:
        return None


def carried_by(bundle: str) -> Carried:
    data = read_member(bundle, CARRIED)
    if data is None:
        from raypatch.node.catalog.formats.format1 import joined

        document = parse_document(read_member(bundle, CARRIED_FORMAT1) or b"", 1)
        fixes = joined(map(unpack, member(document, "fixes", list)))
    else:
        document = parse_document(data, FORMAT)
        entries = {**member(document, "fixes", dict), **member(document, "more", dict, {})}
        fixes = _fixes_from_json(dict(sorted(entries.items())))
    request = request_from_json(document.get("request"))
    flags = member(document, "given", bool), member(document, "pinned", bool)
    catalog = Catalog(fixes, member(document, "absent", dict, {}))
    known = {**fixes, **_fixes_from_json(member(document, "unselected", dict, {}))}.values()
    guards = [fix for fix in known if fix.origin == model.BUILTIN and SECURITY in fix.groups]
    adapted = member(document, "adapted", dict, {})
    selection = Selection(fixes, request, *flags, False, catalog.absent, adapted)
    return Carried(catalog, selection, guards)


def _fixes_to_json(fixes: Iterable[Fix]) -> dict[str, object]:
    """Every row must be loaded."""
    return {fix.name: _fix_to_json(fix) for fix in sorted(fixes, key=lambda fix: fix.name)}


def _fixes_from_json(entries: dict[str, Any]) -> dict[str, Fix]:
    return {name: _fix_from_json(name, entry) for name, entry in entries.items()}


def _fix_to_json(fix: Fix) -> dict[str, object]:
    rows, stored = rows_to_json(fix.rows)
    described = fix_to_json(fix._replace(optional=False, needs=model.CheckNeeds()))
    return {
        # raypatch 0.2 reads a hook's bundle too, and refuses a key of "fix" that it does not know.
        "fix": {key: value for key, value in described.items() if key not in _NEWER_KEYS},
        "more": {key: value for key, value in described.items() if key in _NEWER_KEYS},
        "origin": fix.origin,
        "diffs": {key: diff_to_text(pair.diff) for key, pair in stored.items()},
        "rows": rows,
    }


def _fix_from_json(name: str, entry: Any) -> Fix:
    def stored(key: str) -> tuple[Pair, str]:
        diff = diff_from_text(entry["diffs"][key])
        return Pair("", None, None, diff=diff), sha256(diff)

    described = {**member(entry, "fix", dict), **member(entry, "more", dict, {})}
    fix = fix_from_json(described, name, member(entry, "origin", str))

    def read_some(stock: StockHash) -> list[Row]:
        return rows_from_json([row for row in entry["rows"] if may_describe(row, stock)], stored)

    return fix._replace(rows=LazyRows(partial(rows_from_json, entry["rows"], stored), read_some))
