"""The fixes that a bundle carries, in place of the built-in ones."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from raypatch.node import BUILTIN_FIXES
from raypatch.node.catalog.catalog import Catalog
from raypatch.node.catalog.formats.fix_json import FORMAT, fix_from_json, fix_to_json
from raypatch.node.catalog.formats.hashes_json import may_describe, rows_from_json, rows_to_json
from raypatch.node.catalog.formats.state_entry import diff_from_text, diff_to_text, pack, unpack
from raypatch.node.catalog.model import Fix, LazyRows, Pair, Resolved, Row, StockHash
from raypatch.node.catalog.request import Selection, request_from_json
from raypatch.node.catalog.source import source_of
from raypatch.node.files.documents import dump_compact, dump_document, member, parse_document
from raypatch.node.files.reading import sha256

CARRIED = "raypatch/catalog.json"
CARRIED_FORMAT1 = "raypatch/carried.json"
"""Where a bundle of 0.1 has its fixes, and where 0.1 looks for a hook's selection."""


class Carried(NamedTuple):
    catalog: Catalog
    selection: Selection
    """What the bundle was made with."""


def how_made(selection: Selection) -> dict[str, object]:
    return {
        "given": selection.given,
        "pinned": selection.pinned,
        "request": selection.request and selection.request.to_json(),
        "source": source_of(selection),
    }


def dump_carried(selection: Selection) -> bytes:
    """Every row of the selection must be loaded."""
    absent = {
        group: sorted(set(names).difference(selection.fixes))
        for group, names in sorted(selection.groups.items())
    }
    document = {
        "format": FORMAT,
        **how_made(selection),
        "absent": absent,
        "fixes": fixes_to_json(selection.fixes.values()),
    }
    return dump_compact(document)


def dump_for_format1(selection: Selection, applied: Iterable[Resolved], release: str) -> bytes:
    """The selection as raypatch 0.1 reads it, for just the Ray that has it now."""
    fixes = [pack(fix, release) for fix in applied]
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
        fixes = fixes_from_json(member(document, "fixes", dict))
    request = request_from_json(document.get("request"))
    flags = member(document, "given", bool), member(document, "pinned", bool)
    catalog = Catalog(fixes, member(document, "absent", dict, {}))
    source = member(document, "source", str, "")
    return Carried(catalog, Selection(fixes, request, *flags, groups=catalog.absent, source=source))


def fixes_to_json(fixes: Iterable[Fix]) -> dict[str, object]:
    """Every row must be loaded."""
    return {fix.name: _fix_to_json(fix) for fix in sorted(fixes, key=lambda fix: fix.name)}


def fixes_from_json(entries: dict[str, Any]) -> dict[str, Fix]:
    return {name: _fix_from_json(name, entry) for name, entry in entries.items()}


def _fix_to_json(fix: Fix) -> dict[str, object]:
    rows, stored = rows_to_json(fix.rows)
    return {
        "fix": fix_to_json(fix._replace(optional=False)),
        "origin": fix.origin,
        "diffs": {key: diff_to_text(pair.diff) for key, pair in stored.items()},
        "rows": rows,
    }


def _fix_from_json(name: str, entry: Any) -> Fix:
    def stored(key: str) -> tuple[Pair, str]:
        diff = diff_from_text(entry["diffs"][key])
        return Pair("", None, None, diff=diff), sha256(diff)

    fix = fix_from_json(member(entry, "fix", dict), name, member(entry, "origin", str))

    def read_some(stock: StockHash) -> list[Row]:
        return rows_from_json([row for row in entry["rows"] if may_describe(row, stock)], stored)

    return fix._replace(rows=LazyRows(partial(rows_from_json, entry["rows"], stored), read_some))
