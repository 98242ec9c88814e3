"""One Ray's version of a fix as JSON, with its diffs inside, as a node's state file holds it."""

from __future__ import annotations

from typing import Any

from raypatch.node.catalog.model import (
    APPLIES,
    PORTED,
    UNKNOWN,
    UPSTREAM,
    Fix,
    Pair,
    Required,
    Resolved,
    Row,
)
from raypatch.node.catalog.releases import is_release
from raypatch.node.catalog.requirements import check_required
from raypatch.node.catalog.validation import check_digest, check_line, check_name, check_path
from raypatch.node.files.documents import member, strings


def pack(resolved: Resolved, release: str) -> dict[str, object]:
    """`resolved` must be loaded."""
    fix, row = resolved
    extras = {
        "link": fix.link,
        "groups": fix.groups,
        "advisories": fix.advisories,
        "requires": fix.required_on(release),
        "removes": fix.removes,
        "needs": fix.needs,
        "adapted": row.adapted,
        "checked": row.checked,
        "unknown": sorted(path for path, found in row.hashes.items() if found == UNKNOWN),
        # The rest of its row, so that the fix is kept only on a Ray that has all of those files.
        "relies_on": {
            path: found
            for path, found in sorted(row.hashes.items())
            if found != UNKNOWN and path not in row.results
        },
    }
    pairs = [
        {"path": p.path, "stock": p.stock, "result": p.result, "diff": diff_to_text(p.diff)}
        for p in row.pairs
    ]
    entry = {"name": fix.name, "reason": fix.reason, "release": release, "origin": resolved.origin}
    return {**entry, **{key: value for key, value in extras.items() if value}, "pairs": pairs}


def unpack(entry: Any) -> Resolved:
    """Raises ValueError."""
    pairs = tuple(
        pair_from_json(item)._replace(diff=diff_from_text(member(item, "diff", str)))
        for item in member(entry, "pairs", list)
    )
    release = check_line(member(entry, "release", str))
    return entry_to_fix(entry, release, member(entry, "origin", str), pairs)


def diff_to_text(diff: bytes) -> str:
    return diff.decode(errors="surrogateescape")


def diff_from_text(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def pair_from_json(entry: Any) -> Pair:
    path = check_path(member(entry, "path", str))
    stock, result = check_digest(entry.get("stock", "")), check_digest(entry.get("result", ""))
    if stock == result:
        raise ValueError(f"the pair for {path} changes nothing")
    return Pair(path, stock, result)


def entry_to_fix(entry: Any, release: str, origin: str, pairs: tuple[Pair, ...]) -> Resolved:
    """A fix with just this one row, from the keys that a manifest has too."""
    name, upstream = check_name(member(entry, "name", str)), member(entry, "upstream", str, "")
    if is_release(upstream) == bool(pairs):
        raise ValueError(f'{name} needs either pairs or an "upstream" release')
    if len({pair.path for pair in pairs}) < len(pairs):
        raise ValueError(f"{name} has two pairs for one file")
    stated = member(entry, "relies_on", dict, {})
    relies_on = {check_path(path): check_digest(found) for path, found in stated.items()}
    unknown = dict.fromkeys(strings(entry, "unknown", check_path), UNKNOWN)
    row = Row(
        releases=(release,),
        outcome=APPLIES if pairs else UPSTREAM,
        stock={**unknown, **relies_on, **{pair.path: pair.stock for pair in pairs}},
        pairs=pairs,
        relies_on=tuple(relies_on),
        checked=member(entry, "checked", str, ""),
        ported=origin == PORTED,
        adapted=member(entry, "adapted", bool, False),
    )
    fix = Fix(
        name=name,
        reason=check_line(member(entry, "reason", str)),
        link=check_line(member(entry, "link", str, "")),
        optional=member(entry, "optional", bool, False),
        groups=strings(entry, "groups", check_name),
        advisories=strings(entry, "advisories", check_name),
        upstream_from="" if pairs else upstream,
        origin=origin,
        rows=(row,),
        requires=tuple(map(Required, strings(entry, "requires", check_required))),
        removes=strings(entry, "removes", check_path),
        needs=strings(entry, "needs", check_name),
    )
    return Resolved(fix, row)
