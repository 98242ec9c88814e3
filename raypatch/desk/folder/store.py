"""Write fixes to a user's folder, in format 2. A failure leaves the folder as it was."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Callable, Dict, Mapping, Optional  # for aliases, on Python 3.8

from raypatch.desk.folder.rows import normalized, with_row
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import PatchError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.catalog import Catalog, read_user_folder
from raypatch.node.catalog.formats.fix_json import FIX_FILE, FORMAT, fix_to_json
from raypatch.node.catalog.formats.folder import (
    CHECK_FILE,
    EMPTY_MARK,
    format1_releases,
    pair_files_under,
)
from raypatch.node.catalog.formats.format1 import with_format1
from raypatch.node.catalog.formats.hashes_json import HASHES_FILE, rows_to_json
from raypatch.node.catalog.loading import load_every_row
from raypatch.node.catalog.model import PORTED, Fix, Row
from raypatch.node.catalog.pairs import hunks_of
from raypatch.node.catalog.validation import MANIFEST
from raypatch.node.diffs import render
from raypatch.node.diffs.model import edits_of
from raypatch.node.files import staging
from raypatch.node.files.lock import locked
from raypatch.node.files.reading import INPUT_LIMIT, read_file, sha256, too_large
from raypatch.node.files.transaction import Put, Remove, write_all
from raypatch.node.target.survey import Survey

Fixes = Dict[str, Fix]
Changes = Mapping[str, Optional[Fix]]
"""The fixes to write, by name. None removes one."""

_MARK_TEXT = b"This is a folder of raypatch fixes. It has none of its own at present.\n"


def own_fixes(folder: str) -> Fixes:
    return read_user_folder(folder, required=False)


def update(
    folder: str,
    change: Callable[[Fixes], Changes],
    read: Callable[[str], Fixes] = own_fixes,
    rewrite: Iterable[str] = (),
) -> list[str]:
    """Lock the folder, change its fixes, and return notes for the user.

    A fix.json is left as its author wrote it, unless its meaning changes or `rewrite` names it.
    """
    with writing_in(folder):
        before = read(folder)
        changes = change(before)
        sets = format1_releases(folder) if changes else []
        if sets:
            refuse_unlisted(folder, before.values(), [f"{folder}/{each}" for each in sets])
            changes = {**before, **changes}
        pairs: dict[str, bytes] = {}
        documents: dict[str, bytes] = {}
        going = {path for each in sets for path in pair_files_under(f"{folder}/{each}")}
        for name, fix in changes.items():
            place = f"{folder}/{name}"
            if fix is None:
                own = (f"{place}/{file}" for file in (FIX_FILE, HASHES_FILE, CHECK_FILE))
                going.update(own, pair_files_under(place))
                continue
            going.update(_pair_files([before[name]]) if name in before else ())
            documents[f"{place}/{HASHES_FILE}"] = _dump_rows(fix, place, pairs)
            is_same = name in before and fix_to_json(before[name]) == fix_to_json(fix)
            if sets or name in rewrite or not is_same:
                text = json.dumps(fix_to_json(fix), indent=1, ensure_ascii=False)
                documents[f"{place}/{FIX_FILE}"] = text.encode() + b"\n"
        if any({**before, **changes}.values()):
            going.add(f"{folder}/{EMPTY_MARK}")
        else:
            documents[f"{folder}/{EMPTY_MARK}"] = _MARK_TEXT
        gone = sorted(going - pairs.keys()) + [f"{folder}/{each}/{MANIFEST}" for each in sets]
        emptied = sorted({up for path in gone for up in _parents(path, folder)}, reverse=True)
        # If we die midway, each fix stays complete in the old format until it is in the new one.
        write_all([changed(pairs), changed(documents), [*map(Remove, gone + emptied)]], folder)
    return [f"{folder} is now in format 2, which raypatch 0.1 cannot read."] if sets else []


def refuse_unlisted(folder: str, fixes: Iterable[Fix], places: Iterable[str]) -> None:
    # After a conversion that was cut short, a fix may still have its old files too.
    older = with_format1({}, folder, format1_releases(folder)).values()
    listed = set(map(os.path.normpath, _pair_files([*fixes, *older])))
    for path in sorted(path for place in places for path in pair_files_under(place)):
        if os.path.normpath(path) not in listed:
            raise PatchError(
                f"{path} is not listed in any fix's hashes.json, so it is never applied.",
                f"Move it out of {folder}, and add it with `raypatch import` or `raypatch edit`.",
            )


def changed(files: dict[str, bytes]) -> list[Put]:
    return [Put(path, data) for path, data in files.items() if read_file(path) != data]


@contextmanager
def writing_in(folder: str) -> Iterator[None]:
    """Lock a folder against other authors. If it had to be created, a failure removes it again."""
    folder = os.path.abspath(folder)
    missing = [path for path in [folder, *_parents(folder, "/")] if not os.path.isdir(path)]
    os.makedirs(folder, exist_ok=True)
    try:
        with locked(folder, exclusive=True):
            staging.sweep(folder)
            yield
    except BaseException:
        for path in missing:
            with suppress(OSError):
                os.rmdir(path)
        raise


def _dump_rows(fix: Fix, place: str, files: dict[str, bytes]) -> bytes:
    """hashes.json, with a line for each pair and each row. The pair files are added to `files`."""
    entries, stored = rows_to_json(normalized(load_every_row(fix).rows))
    table = []
    for key, pair in sorted(stored.items()):
        patch = render.normal(edits_of(hunks_of(pair)))
        files.update({f"{place}/{key}.patch": patch, f"{place}/{key}.diff": pair.diff})
        table.append(json.dumps({key: {"patch": sha256(patch), "diff": sha256(pair.diff)}})[1:-1])
    pairs, rows = (",\n  ".join(lines) for lines in (table, map(json.dumps, entries)))
    text = f'{{\n "format": {FORMAT},\n "pairs": {{\n  {pairs}\n }},\n'
    text += f' "rows": [\n  {rows}\n ]\n}}\n'
    if len(text) > INPUT_LIMIT:
        raise too_large(f"{place}/{HASHES_FILE}", INPUT_LIMIT)
    return text.encode()


def _pair_files(fixes: Iterable[Fix]) -> set[str]:
    stems = {p.files.stem for fix in fixes for row in fix.rows for p in row.pairs if p.files}
    return {stem + ending for stem in stems for ending in (".patch", ".diff")}


def _parents(path: str, top: str) -> Iterator[str]:
    while len(path := path.rpartition("/")[0]) > len(top):
        yield path


def known_fixes(folder: str) -> Catalog:
    return builtin().overlaid(own_fixes(folder))


def with_new_row(
    fix: Fix, own: Fix | None, row: Row, survey: Survey, rays: StockRays, *, amends: bool = False
) -> Fix:
    """The folder's `own` fix with the row. If `fix` is PORTED, its rows are those to add to."""
    is_ported = fix.origin == PORTED
    if is_ported:
        stock = {path: survey.stock_hash(path) for path in {*fix.paths, *row.stock}}
        twins = [each for each in fix.rows if each.stock == stock]
        row = row._replace(stock=stock, witness={p: None for each in twins for p in each.witness})
        fix = own or Fix(fix.name, fix.reason, fix.link, fix.optional, origin=PORTED)
    rows = own.rows if own else ()
    rows = with_row(rows, row, survey.stock_hashes, rays.hashes_at_hand, amends=amends)
    return fix._replace(rows=[each._replace(ported=is_ported) for each in rows])
