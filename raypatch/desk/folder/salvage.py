"""Read what can still be trusted of a fix whose hashes.json is damaged, or that has no fix.json."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from raypatch.node.catalog import model
from raypatch.node.catalog.formats import hashes_json
from raypatch.node.catalog.formats.fix_json import FIX_FILE
from raypatch.node.catalog.formats.folder import (
    DamagedError,
    check_in,
    read_fix,
    read_rows,
    stored_diffs,
)
from raypatch.node.catalog.formats.hashes_json import HASHES_FILE
from raypatch.node.catalog.model import UNKNOWN, Fix, Pair, PairFiles, Row
from raypatch.node.catalog.releases import in_order, release_number
from raypatch.node.catalog.validation import check_path
from raypatch.node.files.reading import as_utf8, read_file, sha256


def _rows(folder: str, fix: Fix) -> list[Row]:
    """Keep each row whose checksum matches the pair files on disk. Mark the others as outdated."""
    place = f"{folder}/{fix.name}"

    @lru_cache(maxsize=None)
    def stored(key: str) -> tuple[Pair, str]:
        patch, diff = (read_file(f"{place}/{key}.{kind}") for kind in ("patch", "diff"))
        if diff is None:
            raise ValueError(f"{key} is missing")
        files = PairFiles(folder, f"{place}/{key}", sha256(patch or b""), sha256(diff))
        return Pair("", None, None, files), files.diff

    rows: list[Row] = []
    doubtful: list[Row] = []
    text = _text(f"{place}/{hashes_json.HASHES_FILE}")
    for entry in _values_after(r'(?=\{\s*"(releases|checked|checksum)")', text):
        with suppress(ValueError):
            row = hashes_json.row_from_json(entry, stored)._replace(
                ported=fix.origin == model.PORTED, adapted=False
            )
            (rows if hashes_json.has_its_checksum(entry, stored) else doubtful).append(row)
    # A doubtful row still says which release had the fix, but maybe not with all of its pairs.
    sound = {release for row in rows for release in row.releases}
    used = {pair.files.stem for row in rows for pair in row.pairs if pair.files}
    keys = stored_diffs(folder, fix.name)
    releases = {release for row in doubtful if row.pairs for release in row.releases} - sound
    releases.update(key.partition("/")[0] for key in keys if f"{place}/{key}" not in used)
    return model.widened([*rows, *(_guessed(r, keys, stored) for r in in_order(releases))])


def _guessed(release: str, keys: list[str], stored: hashes_json.StoredPair) -> Row:
    """For each file, the pair of this release, or else of the latest release before it."""
    pairs = {}
    for key in sorted(keys, key=lambda key: (release_number(key), key.startswith(release + "/"))):
        path = key.partition("/")[2]
        with suppress(ValueError):
            if release_number(key) <= release_number(release):
                pairs[path] = Pair(check_path(path), UNKNOWN, UNKNOWN, stored(key)[0].files)
    stock = dict.fromkeys(pairs, UNKNOWN)
    return Row((re.sub(r"_\d+$", "", release),), model.APPLIES, stock, tuple(pairs.values()))


def _text(path: str) -> str:
    with suppress(ValueError):
        return as_utf8(read_file(path) or b"").decode(errors="replace")
    return ""


def _values_after(pattern: str, text: str) -> Iterator[Any]:
    for match in re.finditer(pattern, text):
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder().raw_decode(text, match.end())[0]


def salvaged(folder: str, name: str, damaged: set[str]) -> Fix:
    """A person wrote its fix.json, so a fault in that is theirs to correct."""
    if os.path.lexists(f"{folder}/{name}/{FIX_FILE}"):
        fix = read_fix(folder, name)
    else:
        damaged.add(f"{name}/{FIX_FILE}")
        fix = Fix(name, name, check=check_in(folder, name))
    try:
        return fix._replace(rows=read_rows(folder, fix))
    except DamagedError:
        damaged.add(f"{name}/{HASHES_FILE}")
        return fix._replace(rows=_rows(folder, fix))
