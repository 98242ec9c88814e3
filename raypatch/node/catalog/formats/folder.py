"""Read a folder of fixes: DIR/<fix>/{fix.json, hashes.json, check.py, <release>/<path>.diff}."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from raypatch.errors import PatchError, UsageError
from raypatch.node.catalog.formats.fix_json import FIX_FILE, FORMAT, fix_from_json
from raypatch.node.catalog.formats.hashes_json import HASHES_FILE, likely_rows, rows_from_json
from raypatch.node.catalog.model import (
    BUILTIN,
    PORTED,
    USER,
    Fix,
    LazyRows,
    Pair,
    PairFiles,
    Row,
    StockHash,
)
from raypatch.node.catalog.releases import is_release
from raypatch.node.catalog.validation import MANIFEST
from raypatch.node.files.documents import NewerFormatError, about, member, parse_document
from raypatch.node.files.reading import read_file
from raypatch.node.hints import command, invocation

CHECK_FILE = "check.py"
WORK = ".work"
"""Beside the fixes: a folder of copies for each fix that is being edited."""
EMPTY_MARK = ".raypatch"
"""Marks a valid folder that has no fixes, to tell it from a volume that failed to mount."""


class DamagedError(PatchError):
    """A fix.json or a hashes.json is not valid."""


def fix_names(folder: str) -> list[str]:
    """The fixes that are in format 2."""
    names, files = sorted(n for n in os.listdir(folder) if n[0] != "."), (FIX_FILE, HASHES_FILE)
    return [n for n in names if any(os.path.lexists(f"{folder}/{n}/{file}") for file in files)]


def format1_releases(folder: str) -> list[str]:
    """Format 1 has a subfolder for each release, where format 2 has one for each fix."""
    return [
        name
        for name in sorted(filter(is_release, os.listdir(folder)))
        if os.path.lexists(f"{folder}/{name}/{MANIFEST}")
        or (name not in fix_names(folder) and pair_files_under(f"{folder}/{name}"))
    ]


def read_fix(folder: str, name: str, origin: str = USER) -> Fix:
    with _reading(folder, f"{name}/{FIX_FILE}", origin) as data:
        fix = fix_from_json(parse_document(data, FORMAT, default_format=True), name, origin)
    read = partial(read_rows, folder, fix)
    # A user's rows are all checked on every run. Our tests have done that for the built-in ones.
    rows = LazyRows(read, read if origin == BUILTIN else None)
    return fix._replace(check=check_in(folder, name), rows=rows)


def read_folder(
    folder: str, origin: str = USER, read_one: Callable[[str, str, str], Fix] = read_fix
) -> dict[str, Fix]:
    """The fixes of a folder in either format. No row or pair file is read until it is used."""
    if {MANIFEST, FIX_FILE, HASHES_FILE}.intersection(os.listdir(folder)):
        hint = "Give --patches the folder above it."
        raise UsageError(f"{folder} is a subfolder of a folder of fixes.", hint)
    releases = format1_releases(folder)
    # A conversion writes a fix's fix.json last. Until then, the fix is read from its manifests.
    names = fix_names(folder)
    names = [n for n in names if not releases or os.path.exists(f"{folder}/{n}/{FIX_FILE}")]
    fixes = {name: read_one(folder, name, origin) for name in names}
    if releases:
        from raypatch.node.catalog.formats.format1 import with_format1

        fixes = with_format1(fixes, folder, releases)
    return fixes


def check_in(folder: str, name: str) -> str:
    path = f"{folder}/{name}/{CHECK_FILE}"
    return path if os.path.exists(path) else ""


def read_rows(
    folder: str, fix: Fix, release: str = "", stock: StockHash | None = None
) -> list[Row]:
    """With a release and its `stock`, only the rows that may describe that Ray."""
    place = f"{folder}/{fix.name}"
    if not (os.path.lexists(f"{place}/{HASHES_FILE}") or stored_diffs(folder, fix.name)):
        return []  # the fix has a description, but no diffs yet
    with _reading(folder, f"{fix.name}/{HASHES_FILE}", fix.origin) as data:
        # A built-in fix is not searched for repeated keys, which takes longer than the parsing.
        document = json.loads(data) if stock else parse_document(data, FORMAT)
        table = member(document, "pairs", dict)
        used = set()

        def stored(key: str) -> tuple[Pair, str]:
            used.add(key)
            hashes = member(table, key, dict)
            with about(key):
                patch, diff = member(hashes, "patch", str), member(hashes, "diff", str)
            return Pair("", None, None, PairFiles(folder, f"{place}/{key}", patch, diff)), diff

        entries = member(document, "rows", list)
        rows = rows_from_json(likely_rows(entries, release, stock) if stock else entries, stored)
        if not stock and (unused := table.keys() - used):
            raise ValueError(f'in "pairs", no row uses "{min(unused)[:200]}"')
        _refuse_contradictions(rows)
    return [row._replace(ported=fix.origin == PORTED, adapted=False) for row in rows]


def stored_diffs(folder: str, name: str) -> list[str]:
    """The .diff files that are on disk for a fix, as RELEASE/PATH."""
    place = f"{folder}/{name}"
    releases = filter(is_release, os.listdir(place))
    paths = (path for release in releases for path in files_under(f"{place}/{release}"))
    return sorted(p[len(place) + 1 : -len(".diff")] for p in paths if p.endswith(".diff"))


def files_under(folder: str) -> Iterator[str]:
    return (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)


def pair_files_under(folder: str) -> list[str]:
    return [path for path in files_under(folder) if path.endswith((".diff", ".patch"))]


def uncommitted(folder: str) -> list[str]:
    """The names of the fixes that are being edited."""
    try:
        return sorted(name for name in os.listdir(f"{folder}/{WORK}") if name[0] != ".")
    except OSError:
        return []


def refresh_command(folder: str) -> str:
    wheel = ["--wheel", invocation().wheel] if invocation().wheel else []
    return command("refresh", "--patches", os.path.normpath(folder), *wheel)


def _refuse_contradictions(rows: Sequence[Row]) -> None:
    first: dict[object, int] = {}
    for index, row in enumerate(rows):
        if row.is_complete and not row.is_outdated:
            other = first.setdefault(frozenset(row.hashes.items()), index)
            if rows[other].results != row.results:
                raise ValueError(f'"rows[{other}]" and "rows[{index}]" disagree on the same files')


@contextmanager
def _reading(folder: str, name: str, origin: str) -> Iterator[bytes]:
    path = f"{folder}/{name}"
    data = read_file(path)
    try:
        if data is None:
            raise ValueError("it is missing")
        yield data
    except NewerFormatError as error:
        raise PatchError(f"{path} is too new: {error}.", "Upgrade raypatch.") from error
    except ValueError as error:
        restore = "Reinstall raypatch" if origin == BUILTIN else "Restore it from version control"
        hint = f"{restore}, or regenerate it with: {refresh_command(folder)}"
        if name.endswith(FIX_FILE) and data is not None:  # a person wrote it
            hint, path = f"{restore}, or correct it.", path + _line_of(error, data)
        raise DamagedError(f"{path} cannot be used: {error}.", hint) from error


def _line_of(error: ValueError, data: bytes) -> str:
    """As :LINE, where the error names a key, and no line."""
    key = re.search(r'"[^"]+"', str(error))
    at = data.find(key[0].encode(errors="replace")) if key and "line " not in str(error) else -1
    return f":{len(data[: at + 1].splitlines())}" if at >= 0 else ""
