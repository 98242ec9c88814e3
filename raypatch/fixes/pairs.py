"""Load a pair's two files, prove them against its hashes, and render it."""

from __future__ import annotations

import os
import shlex
from typing import Callable, Iterable, Iterator, Mapping, Optional, Sequence

from raypatch.diffs import render
from raypatch.diffs.combine import combine, overlap_error
from raypatch.diffs.engines import Renderer
from raypatch.diffs.fit import fit_in_place
from raypatch.diffs.model import Edit, Hunk, context_of, edits_of, splice, split_lines
from raypatch.diffs.normal import parse_normal
from raypatch.diffs.unified import parse_unified
from raypatch.errors import PatchError
from raypatch.fixes.model import BUILTIN, Fix, Pair
from raypatch.fixes.packed import PACKED_LIMIT
from raypatch.reading import read_file, sha256, too_large

Stock = Callable[[str], Optional[bytes]]
"""Gives the stock content of a path in Ray."""


def load(fixes: Iterable[Fix], stock: Stock | None) -> list[Fix]:
    """The fixes with their pair files read. A stale pair is refused.

    Without `stock`, a pair file passes only if it is what was saved, give or take the way
    an editor stores it.
    """
    loaded = []
    size = 0
    for fix in fixes:
        pairs = []
        for pair in fix.pairs:
            try:
                pairs.append(_load(pair, stock))
            except PatchError as error:
                raise PatchError(error.message, _mend(fix, pair)) from error
            size += len(pairs[-1].diff)
            if size > PACKED_LIMIT:
                raise too_large("The selection", PACKED_LIMIT)
        loaded.append(fix._replace(pairs=tuple(pairs)))
    return loaded


def with_texts(pair: Pair, edits: Sequence[Edit], known: Mapping[int, bytes]) -> Pair:
    """The pair with both of its files, written the one way that raypatch writes them."""
    name = "ray/" + pair.path
    hunks = render.with_context(edits, known)
    diff = render.unified(pair.stock and name, pair.result and name, hunks)
    return pair._replace(diff=diff, patch=render.normal(edits))


def hunks_of(pair: Pair, *, recount: bool = False) -> tuple[Hunk, ...]:
    first, *others = parse_unified(pair.diff, source_of(pair, "diff"), recount=recount)
    if others:
        raise PatchError(
            f"{source_of(pair, 'diff')}:{others[0].at}: a second file begins here.",
            "Bring in a diff of several files with `raypatch import`.",
        )
    return first.hunks


def combined_edits(pairs: Mapping[str, Pair]) -> list[Edit]:
    """The edits of loaded pairs for one file, which are keyed by the names of their fixes."""
    (first, pair), *others = pairs.items()
    if others and not all(each.stock and each.result for each in pairs.values()):
        raise overlap_error(first, others[0][0], f"in ray/{pair.path}, which is added or deleted")
    edits = {name: edits_of(hunks_of(each)) for name, each in pairs.items()}
    return combine(edits, "ray/" + pair.path)


def combined_diff(pairs: Mapping[str, Pair]) -> bytes:
    known = context_of(hunk for pair in pairs.values() for hunk in hunks_of(pair))
    return with_texts(next(iter(pairs.values())), combined_edits(pairs), known).diff


def render_pair(pair: Pair, stock: bytes | None, renderer: Renderer) -> bytes | None:
    """The result of a loaded pair, made by an engine and checked against its hash."""
    # Proving the pair first means that wrong bytes from here on are the engine's fault.
    lines = split_lines(stock)
    unified = _prove(pair, "diff", lines)
    normal = unified if pair.patch is None else _prove(pair, "patch", lines)
    if pair.result is None:
        return None
    if not unified:  # a new, empty file
        return b""
    return renderer.render(stock or b"", normal, unified, pair.result, "ray/" + pair.path)


def _load(pair: Pair, stock: Stock | None) -> Pair:
    if pair.files is None:
        return pair
    pair = pair._replace(diff=_read(pair, "diff"), patch=_read(pair, "patch"))
    if _as_saved(pair):
        return pair
    hunks = hunks_of(pair)
    tidied = with_texts(pair, edits_of(hunks), context_of(hunks))
    if _as_saved(tidied) and edits_of(_parse(pair, "patch")) == edits_of(hunks):
        return tidied
    if stock is None:
        raise _stale(pair, "patch" if _as_saved(tidied) else "diff")
    lines = split_lines(stock(pair.path))
    edits = _prove(pair, "diff", lines)
    _prove(pair, "patch", lines)
    return with_texts(pair, edits, dict(enumerate(lines)))


def _as_saved(pair: Pair) -> bool:
    hashes = (sha256(pair.patch or b""), sha256(pair.diff))
    return pair.files is not None and hashes == (pair.files.patch, pair.files.diff)


def _read(pair: Pair, kind: str) -> bytes:
    data = read_file(source_of(pair, kind))
    if data is None:
        raise PatchError(f"{source_of(pair, kind)} is missing.")
    return data


def _parse(pair: Pair, kind: str) -> Sequence[Hunk]:
    if kind == "diff":
        return hunks_of(pair)
    return parse_normal(pair.patch or b"", source_of(pair, kind))


def _prove(pair: Pair, kind: str, lines: Sequence[bytes]) -> list[Edit]:
    """The edits of one of the pair's files, which must lead to the recorded result."""
    edits = fit_in_place(_parse(pair, kind), lines)
    if edits is not None:
        for reading in _line_end_readings(edits):
            if sha256(splice(lines, reading)) == (pair.result or sha256(b"")):
                return reading
    raise _stale(pair, kind)


def _line_end_readings(edits: list[Edit]) -> Iterator[list[Edit]]:
    """Once a pair file's line ends were converted, only the hash knows those of its new lines."""
    yield edits
    for ending in (b"\n", b"\r\n"):
        yield [
            edit._replace(
                new=tuple(line.replace(b"\r\n", b"\n").replace(b"\n", ending) for line in edit.new)
            )
            for edit in edits
        ]


def source_of(pair: Pair, kind: str) -> str:
    return f"{pair.files.stem}.{kind}" if pair.files else f"the stored {kind} of ray/{pair.path}"


def _stale(pair: Pair, kind: str) -> PatchError:
    return PatchError(
        f"{source_of(pair, kind)} is stale: it does not give the result that was recorded for it.",
        "Run `raypatch refresh --patches DIR` on the folder that it came from.",
    )


def _mend(fix: Fix, pair: Pair) -> str:
    stem = pair.files.stem if pair.files else ""
    folder = os.path.normpath(stem[: -len(f"{fix.release}/{fix.name}/{pair.path}")])
    refresh = f"raypatch refresh --patches {shlex.quote(folder)}"
    if fix.origin == BUILTIN:
        return f"Reinstall raypatch. If you meant to change its own pairs, run: {refresh}"
    return f"Restore the file, or if it was edited on purpose, run: {refresh}"
