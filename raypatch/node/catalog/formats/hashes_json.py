"""hashes.json: the rows of a fix. Rows that have the same pair, at any lines, share one copy."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, Callable, Tuple

from raypatch.node.catalog.model import APPLIES, UNAFFECTED, UNKNOWN, UPSTREAM, Pair, Row, StockHash
from raypatch.node.catalog.validation import check_digest, check_path, check_release
from raypatch.node.diffs.render import hunk_lines, without_lines
from raypatch.node.files.documents import about, member, strings
from raypatch.node.files.reading import PAIR_COUNT_LIMIT, sha256

HASHES_FILE = "hashes.json"

StoredPair = Callable[[str], Tuple[Pair, str]]
"""Given RELEASE/PATH, gives the pair that is stored there, and the hash of its diff."""

_FLAGS = ("ported", "adapted")
_CANONICAL = json.JSONEncoder(sort_keys=True).encode


def rows_from_json(entries: Sequence[Any], stored: StoredPair) -> list[Row]:
    """Raises ValueError."""
    rows = []
    for index, entry in enumerate(entries):
        with about(f"rows[{index}]"):
            rows.append(row_from_json(entry, stored))
            if not has_its_checksum(entry, stored):
                raise ValueError('"checksum" is wrong, so the row or its pairs were changed')
            if rows[-1].stock.keys() != rows[0].stock.keys():
                raise ValueError('"stock" names other files than in the first row')
    return rows


def likely_rows(entries: Sequence[Any], release: str, stock: StockHash) -> list[Any]:
    """Of rows that have not been checked yet, those that may be this Ray's. Raises ValueError."""

    def fits(entry: Any) -> bool:
        hashes = {**member(entry, "witness", dict, {}), **member(entry, "stock", dict)}
        return all(found in (UNKNOWN, stock(path)) for path, found in hashes.items())

    own = (entry for entry in entries if release in member(entry, "releases", list))
    decided = [entry for entry in own if fits(entry) and "checked" in entry]
    return decided or list(filter(fits, entries))


def row_from_json(entry: Any, stored: StoredPair) -> Row:
    stock, witness = _hashes(entry, "stock", None), _hashes(entry, "witness", {})
    changes = member(entry, "pairs", dict, {})
    if len(stock) > PAIR_COUNT_LIMIT:
        raise ValueError(
            f'"stock" has {len(stock):,} files, past the limit of {PAIR_COUNT_LIMIT:,}'
        )
    outcome = member(entry, "outcome", str)
    if outcome not in ((APPLIES,) if changes else (UPSTREAM, UNAFFECTED)):
        raise ValueError(f'"outcome" cannot be {outcome[:80]!r} with {len(changes)} "pairs"')
    releases = strings(entry, "releases", check_release)
    if not releases:
        raise ValueError('"releases" is missing or empty')
    with about("pairs"):
        pairs = tuple(_pair(path, change, stock, stored) for path, change in changes.items())
    relies_on = strings(entry, "relies_on", check_path)
    if not stock.keys() >= set(relies_on):
        raise ValueError('"relies_on" names a file that "stock" lacks')
    flags = (member(entry, key, bool, False) for key in _FLAGS)
    checked = member(entry, "checked", str, "")
    return Row(releases, outcome, stock, pairs, witness, relies_on, checked, *flags)


def has_its_checksum(entry: Any, stored: StoredPair) -> bool:
    return bool(entry.get("checksum") == _checksum(entry, lambda key: stored(key)[1]))


def rows_to_json(rows: Sequence[Row]) -> tuple[list[dict[str, Any]], dict[str, Pair]]:
    """The entries of loaded rows, and each distinct pair, by RELEASE/PATH.

    A pair goes under the first release that needs it, with the lines of that release.
    """
    stored: dict[str, Pair] = {}
    folders: dict[tuple[str, bytes], str] = {}
    for row in sorted(rows, key=lambda row: row.is_outdated):
        for pair in row.pairs:
            change = (pair.path, without_lines(pair.diff))
            if change not in folders:
                # Different nightlies share a version number, and each may need a pair of its own.
                names = (row.releases[0] + (f"_{n}" if n > 1 else "") for n in count(1))
                folders[change] = next(n for n in names if f"{n}/{pair.path}" not in stored)
                stored[f"{folders[change]}/{pair.path}"] = pair
    entries = [_entry(row, folders) for row in rows]
    hashes = {key: sha256(pair.diff) for key, pair in stored.items()}
    return [{**e, "checksum": _checksum(e, hashes.__getitem__)} for e in entries], stored


def _entry(row: Row, folders: Mapping[tuple[str, bytes], str]) -> dict[str, Any]:
    pairs = {}
    for pair in row.pairs:
        folder, lines = folders[pair.path, without_lines(pair.diff)], hunk_lines(pair.diff)
        pairs[pair.path] = {"from": folder, "lines": lines, "result": pair.result}
    values = {**row._asdict(), "pairs": pairs}
    optional = ("checked", *_FLAGS, "witness", "relies_on", "pairs")
    present = {key: values[key] for key in optional if values[key]}
    return {"releases": row.releases, "outcome": row.outcome, "stock": row.stock, **present}


def _checksum(entry: Mapping[str, Any], diff_hash: Callable[[str], str]) -> str:
    """Detects a row that lost a pair in a merge, although its remaining hashes are right."""
    diffs = [diff_hash(f"{pair['from']}/{path}") for path, pair in entry.get("pairs", {}).items()]
    return sha256(_CANONICAL([{**entry, "checksum": ""}, sorted(diffs)]).encode())[:12]


def _hashes(entry: Any, key: str, default: dict[str, Any] | None) -> dict[str, str | None]:
    found = member(entry, key, dict, default)
    with about(key):
        return {check_path(path): _hash(value) for path, value in found.items()}


def _hash(value: object) -> str | None:
    return UNKNOWN if value == UNKNOWN else check_digest(value)


def _pair(path: str, change: Any, stock: Mapping[str, str | None], stored: StoredPair) -> Pair:
    folder, lines = check_release(member(change, "from", str)), member(change, "lines", list)
    result = _hash(change.get("result", ""))
    if path not in stock or (stock[path] in (UNKNOWN, result) and result != UNKNOWN):
        raise ValueError(f'{path[:80]!r} has no hash in "stock" that its "result" could come from')
    if not all(type(line) is int and 0 <= line < 10**9 for line in lines):
        raise ValueError('"lines" is not a list of line numbers')
    pair, _ = stored(f"{folder}/{path}")
    return Pair(path, stock[path], result, pair.files, pair.diff, lines=tuple(lines))
