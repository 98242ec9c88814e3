"""Write a pair's two files, verify them against its hashes, and apply one pair or several."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from raypatch.errors import PatchError
from raypatch.node.catalog.formats.folder import refresh_command
from raypatch.node.catalog.model import Contents, Pair, PairFiles, Resolved, Stock, pairs_by_path
from raypatch.node.diffs import render
from raypatch.node.diffs.engines import Renderer, RenderJob
from raypatch.node.diffs.fit import fit_in_place
from raypatch.node.diffs.model import Edit, Hunk, collide, context_of, edits_of, splice, split_lines
from raypatch.node.diffs.normal import parse_normal
from raypatch.node.diffs.render import at_lines
from raypatch.node.diffs.unified import parse_pair
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import as_utf8, sha256
from raypatch.node.hints import invocation


def with_texts(pair: Pair, edits: Sequence[Edit], known: Mapping[int, bytes]) -> Pair:
    """The pair with both of its files, written the one way that raypatch writes them."""
    name = name_of(pair.path)
    hunks = render.with_context(edits, known)
    diff = render.unified(pair.stock and name, pair.result and name, hunks)
    return pair._replace(diff=diff, patch=render.normal(edits))


def hunks_of(pair: Pair, *, recount: bool = False) -> tuple[Hunk, ...]:
    return parse_pair(pair.diff, pair.source("diff"), recount=recount)


def combined_edits(pairs: Mapping[str, Pair]) -> list[Edit]:
    """The edits of loaded pairs for one file, which are keyed by the names of their fixes."""
    (first, pair), *others = pairs.items()
    if others and not all(each.stock and each.result for each in pairs.values()):
        where = f"in {name_of(pair.path)}, which is added or deleted"
        raise overlap_error(first, others[0][0], where)
    edits = {name: edits_of(hunks_of(each)) for name, each in pairs.items()}
    return combine(edits, name_of(pair.path))


def combined_result(pairs: Mapping[str, Pair], stock: bytes | None) -> bytes:
    return splice(split_lines(stock), combined_edits(pairs))


def contents_with(fixes: Iterable[Resolved], stock: Stock) -> Contents:
    """What the files of loaded fixes would hold, worked out with no engine."""
    return {
        path: combined_result(pairs, stock(path)) if all(p.result for p in pairs.values()) else None
        for path, pairs in pairs_by_path(fixes).items()
    }


def combined_diff(pairs: Mapping[str, Pair]) -> bytes:
    known = context_of(hunk for pair in pairs.values() for hunk in hunks_of(pair))
    edits = combined_edits(pairs)
    return with_texts(next(iter(pairs.values())), edits, render.nearby_lines(edits, known)).diff


def render_pairs(
    pairs: Sequence[Pair], stock: Stock, renderer: Renderer | None
) -> list[bytes | None]:
    """The results of loaded pairs, made by an engine and checked against their hashes."""
    jobs, outputs = {}, {}
    for index, pair in enumerate(pairs):
        # The pair is verified first, so that any wrong bytes from here on are the engine's fault.
        original = stock(pair.path) or b""
        lines = split_lines(original)
        unified = _prove(pair, "diff", lines)
        is_alike = pair.patch is None or pair.patch == render.normal(unified)
        normal = unified if is_alike else _prove(pair, "patch", lines)
        if renderer is None:
            outputs[index] = splice(lines, unified)
        elif pair.result and unified:  # deleting a file, or adding an empty one, needs no engine
            jobs[index] = RenderJob(name_of(pair.path), original, normal, unified, pair.result)
    outputs.update(zip(jobs, renderer.render(list(jobs.values())) if renderer else ()))
    return [outputs.get(index, b"") if pair.result else None for index, pair in enumerate(pairs)]


def restored(pair: Pair, files: PairFiles, stock: Stock | None) -> Pair:
    """A pair whose files are not as they were saved, if they still give the same result."""
    hunks = hunks_of(pair)
    tidied = with_texts(pair, edits_of(hunks), context_of(hunks))
    is_sound, normal = tidied.has_hashes_of(files), edits_of(_parse(pair, "patch"))
    if is_sound and normal == edits_of(hunks):
        return tidied
    if stock is None:
        raise _stale(pair, "patch" if is_sound else "diff")
    lines = split_lines(stock(pair.path))
    moved = pair._replace(diff=at_lines(as_utf8(pair.diff), pair.lines), lines=())
    edits = _prove(moved, "diff", lines)
    if _without_line_ends(normal) != _without_line_ends(edits_of(hunks)):
        raise _stale(pair, "patch")
    return with_texts(moved, edits, render.unique_context(edits, lines))


def _without_line_ends(edits: Sequence[Edit]) -> list[object]:
    return [(edit.start, *([*map(bytes.rstrip, side)] for side in edit[1:])) for edit in edits]


def _parse(pair: Pair, kind: str) -> Sequence[Hunk]:
    if kind == "diff":
        return hunks_of(pair)
    return parse_normal(pair.patch or b"", pair.source(kind))


def _prove(pair: Pair, kind: str, lines: Sequence[bytes]) -> list[Edit]:
    """The edits of one of the pair's files, which must lead to the recorded result."""
    edits = fit_in_place(_parse(pair, kind), lines)
    if edits is not None:
        for reading in _line_end_readings(edits):
            if sha256(splice(lines, reading)) == (pair.result or sha256(b"")):
                return reading
    raise _stale(pair, kind)


def _line_end_readings(edits: list[Edit]) -> Iterator[list[Edit]]:
    """If a pair file's line ends were converted, the hash decides those of its new lines."""
    yield edits
    for ending in (b"\n", b"\r\n"):
        new = (tuple(re.sub(rb"\r?\n", ending, line) for line in edit.new) for edit in edits)
        yield [edit._replace(new=lines) for edit, lines in zip(edits, new)]


def _stale(pair: Pair, kind: str) -> PatchError:
    return PatchError(
        f"{pair.source(kind)} is stale: it does not give the result that was recorded for it.",
        f"If it was edited on purpose, run: {refresh_command(invocation().folder)}",
    )


def overlap_error(first: str, second: str, where: str) -> PatchError:
    return PatchError(
        f"The fixes {first} and {second} overlap {where}.",
        f"Add --skip {first} or --skip {second}. To have both changes, first copy the skipped "
        "fix's change into the other with `edit`.",
    )


def combine(edits_by_fix: Mapping[str, Sequence[Edit]], file: str) -> list[Edit]:
    """All edits in order. Fixes whose changed lines overlap are refused."""
    named = [(edit, name) for name, edits in edits_by_fix.items() for edit in edits]
    named.sort(key=lambda item: (item[0].start, item[0].end))
    for (first, first_name), (second, second_name) in zip(named, named[1:]):
        if first_name != second_name and collide(first, second):
            where = f"in {file}, at {' and '.join(dict.fromkeys(map(_lines, (first, second))))}"
            raise overlap_error(first_name, second_name, where)
    return [edit for edit, _ in named]


def _lines(edit: Edit) -> str:
    return f"lines {edit.start + 1}-{edit.end}" if len(edit.old) > 1 else f"line {edit.start + 1}"
