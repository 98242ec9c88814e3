"""Read the pair files of the selected fixes, and refuse any that is stale."""

from __future__ import annotations

from collections.abc import Iterable

from raypatch.errors import PatchError
from raypatch.node.catalog.formats.folder import refresh_command
from raypatch.node.catalog.model import BUILTIN, Fix, Pair, PairFiles, Resolved, Stock
from raypatch.node.catalog.pairs import restored
from raypatch.node.diffs.render import at_lines
from raypatch.node.files.reading import SELECTION_LIMIT, read_file, too_large


def load(fixes: Iterable[Resolved], stock: Stock | None) -> list[Resolved]:
    """Without `stock`, a pair file must be as saved, apart from how editors store text."""
    loaded = []
    size = 0
    for fix in fixes:
        pairs = []
        for pair in fix.pairs:
            pairs.append(load_pair(pair, stock, fix.origin))
            size += len(pairs[-1].diff)
            if size > SELECTION_LIMIT:
                raise too_large("The selection", SELECTION_LIMIT)
        loaded.append(fix.with_pairs(pairs))
    return loaded


def load_every_row(fix: Fix) -> Fix:
    return fix._replace(rows=[load([Resolved(fix, row)], None)[0].row for row in fix.rows])


def load_pair(pair: Pair, stock: Stock | None, origin: str = "") -> Pair:
    """The pair with its diff, whose hunks are at the lines of its own stock file."""
    if files := pair.files:
        try:
            pair = _read(pair, files, stock)._replace(files=None, label=files.stem)
        except PatchError as error:
            raise PatchError(error.message, _stale_hint(files, origin)) from error
    moved = at_lines(pair.diff, pair.lines)
    return pair._replace(diff=moved, patch=pair.patch if moved == pair.diff else None, lines=())


def read_pair_file(pair: Pair, kind: str) -> bytes:
    data = read_file(pair.source(kind))
    if data is None:
        hint = "Restore it, or remove the fix with `raypatch drop`."
        raise PatchError(f"{pair.source(kind)} is missing.", hint)
    return data


def _read(pair: Pair, files: PairFiles, stock: Stock | None) -> Pair:
    pair = pair._replace(diff=read_pair_file(pair, "diff"), patch=read_pair_file(pair, "patch"))
    if pair.has_hashes_of(files):
        return pair
    return restored(pair, files, stock)


def _stale_hint(files: PairFiles, origin: str) -> str:
    refresh = refresh_command(files.folder)
    if origin == BUILTIN:
        return f"Reinstall raypatch. If you meant to change a built-in fix, run: {refresh}"
    return f"Restore the file, or if it was edited on purpose, run: {refresh}"
