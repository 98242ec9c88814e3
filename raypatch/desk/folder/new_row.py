"""Make a row and its pairs from the new contents of one Ray's files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from raypatch.desk.diffs.compare import compare
from raypatch.errors import PatchError
from raypatch.node.catalog.model import APPLIES, Contents, Pair, Row
from raypatch.node.catalog.pairs import render_pairs, with_texts
from raypatch.node.catalog.validation import check_path
from raypatch.node.change.contents import check_compiles
from raypatch.node.diffs.engines import working_engines
from raypatch.node.diffs.model import Edit, split_lines
from raypatch.node.diffs.render import unique_context
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import INPUT_LIMIT, PAIR_COUNT_LIMIT, digest, too_large
from raypatch.node.files.staging import scratch_folder
from raypatch.node.target.survey import Survey


def new_row(
    name: str,
    contents: Contents,
    survey: Survey,
    relies_on: Iterable[str] = (),
    edits: Mapping[str, Sequence[Edit]] = {},
) -> Row:
    """A row with a pair for each file that differs from stock. It may end up with none.

    A pair that was only moved gives its `edits`, so that releases go on sharing one copy of it.
    """
    changed = [p for p in sorted(map(valid_path, contents)) if contents[p] != survey.stock(p)]
    if len(changed) > PAIR_COUNT_LIMIT:
        message = f"{name} changes {len(changed):,} files, past the limit of {PAIR_COUNT_LIMIT:,}."
        raise PatchError(message, "A change of that size needs a build of Ray, not a patch.")
    pairs = tuple(_pair(p, survey.stock(p), contents[p], edits.get(p, ())) for p in changed)
    changes = {path: (survey.stock(path), contents[path], name) for path in changed}
    check_compiles(changes, survey.tree.interpreter)
    relied_on = tuple(sorted(set(relies_on))) if pairs else ()
    stock = {path: survey.stock_hash(path) for path in sorted({*changed, *relied_on})}
    return Row((survey.release,), APPLIES, stock, pairs, relies_on=relied_on)


def valid_path(path: str) -> str:
    try:
        return check_path(path)
    except ValueError as error:
        raise PatchError(f"{error}.", "A fix changes text files under ray/.") from error


def _pair(path: str, stock: bytes | None, content: bytes | None, edits: Sequence[Edit]) -> Pair:
    if b"\0" in (stock or b"") or b"\0" in (content or b""):
        hint = "A fix changes only text files. Save it as UTF-8, or leave it out."
        raise PatchError(f"{name_of(path)} is a binary file, or was saved as UTF-16.", hint)
    lines = split_lines(stock)
    edits = edits or compare(lines, split_lines(content))
    pair = Pair(path, digest(stock), digest(content))
    pair = with_texts(pair, edits, unique_context(edits, lines))
    if max(len(pair.diff), len(pair.patch or b"")) > INPUT_LIMIT:
        raise too_large(f"The pair for {name_of(path)}", INPUT_LIMIT)
    return pair


def render_with_each_engine(row: Row, survey: Survey) -> None:
    with scratch_folder() as scratch:
        for renderer in working_engines(scratch):
            render_pairs(row.pairs, survey.stock, renderer)
