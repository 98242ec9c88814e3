"""A request as JSON, and whole fixes with their diffs inside, as bundles and states hold them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from raypatch.node.catalog.formats.fix_json import fix_from_json, fix_to_json
from raypatch.node.catalog.formats.hashes_json import likely_rows, rows_from_json, rows_to_json
from raypatch.node.catalog.formats.state_entry import diff_from_text, diff_to_text
from raypatch.node.catalog.model import CheckNeeds, Fix, LazyRows, Pair, Row, StockHash
from raypatch.node.catalog.request import Request, Step
from raypatch.node.catalog.validation import check_line
from raypatch.node.files.documents import member, strings
from raypatch.node.files.reading import sha256


def request_to_json(request: Request) -> dict[str, object]:
    """Every row of its own fixes must be loaded."""
    steps = [("+" if adds else "-") + name for name, adds in request.steps]
    return {"steps": steps, "own": fixes_to_json(request.own.values()), "adapted": request.adapted}


def request_from_json(entry: Any) -> Request:
    """Raises ValueError."""
    texts = strings(entry, "steps", check_line)
    if not all(text.startswith(("+", "-")) for text in texts):
        raise ValueError('each of "steps" must start with + or -')
    steps = tuple(Step(text[1:], text[0] == "+") for text in texts)
    own = fixes_from_json(member(entry, "own", dict))
    return Request(steps, own, member(entry, "adapted", dict))


def fixes_to_json(fixes: Iterable[Fix]) -> dict[str, object]:
    """Every row must be loaded."""
    return {fix.name: _fix_to_json(fix) for fix in sorted(fixes, key=lambda fix: fix.name)}


def fixes_from_json(entries: Mapping[str, Any]) -> dict[str, Fix]:
    return {name: _fix_from_json(name, entries[name]) for name in sorted(entries)}


def description_of(fix: Fix) -> dict[str, object]:
    """Without its check, which stays in its folder."""
    return fix_to_json(fix._replace(check_needs=CheckNeeds()))


def _fix_to_json(fix: Fix) -> dict[str, object]:
    rows, stored = rows_to_json(fix.rows)
    diffs = {key: diff_to_text(pair.diff) for key, pair in stored.items()}
    return {"fix": description_of(fix), "origin": fix.origin, "diffs": diffs, "rows": rows}


def _fix_from_json(name: str, entry: Any) -> Fix:
    def stored(key: str) -> tuple[Pair, str]:
        diff = diff_from_text(entry["diffs"][key])
        return Pair("", None, None, diff=diff), sha256(diff)

    def read_some(release: str, stock: StockHash) -> list[Row]:
        return rows_from_json(likely_rows(rows, release, stock), stored)

    # The bundles of raypatch 0.3 have some keys of the description under "more".
    described = {**member(entry, "fix", dict), **member(entry, "more", dict, {})}
    fix = fix_from_json(described, name, member(entry, "origin", str))
    rows = member(entry, "rows", list)
    return fix._replace(rows=LazyRows(partial(rows_from_json, rows, stored), read_some))
