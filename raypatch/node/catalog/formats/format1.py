"""Read format 1, which has a copy of each fix for each release, as fixes with rows.

A folder has DIR/<release>/manifest.json and DIR/<release>/<fix>/<path>.{patch,diff}.
The bundles and hooks of raypatch 0.1 hold the same entries, with their diffs inside.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from raypatch.errors import PatchError
from raypatch.node.catalog.formats.state_entry import entry_to_fix, pair_from_json
from raypatch.node.catalog.model import PORTED, USER, Fix, Pair, PairFiles, Resolved, widened
from raypatch.node.catalog.releases import is_dev_build, release_number
from raypatch.node.catalog.validation import MANIFEST
from raypatch.node.catalog.witnesses import told_apart
from raypatch.node.files.documents import NewerFormatError, member, parse_document
from raypatch.node.files.reading import PAIR_COUNT_LIMIT, read_file

_FORMAT = 1


def with_format1(fixes: Mapping[str, Fix], folder: str, releases: Iterable[str]) -> dict[str, Fix]:
    """`fixes` are the folder's fixes in format 2. It has both if a conversion was cut short."""
    old = joined(version for release in releases for version in _read_set(folder, release))
    for name in old.keys() & fixes.keys():
        converted = [row.results for row in fixes[name].rows]
        if any(row.pairs and row.results not in converted for row in old[name].rows):
            raise PatchError(
                f"{folder} has two different fixes named {name}: in {name}/, and in a {MANIFEST}.",
                "Delete the one that you do not want, or take its entry out of the manifest.",
            )
    return dict(sorted({**old, **fixes}.items()))


def joined(versions: Iterable[Resolved]) -> dict[str, Fix]:
    """One fix from all its versions, each of which has the row of one release."""
    by_name: dict[str, list[Resolved]] = {}
    for version in sorted(versions, key=lambda each: release_number(each.row.releases[0])):
        by_name.setdefault(version.name, []).append(version)
    return {name: _join(found) for name, found in by_name.items()}


def _join(versions: list[Resolved]) -> Fix:
    own = [version for version in versions if version.origin != PORTED]
    # An upstream marker also covers later releases, unless one of those has pairs again.
    needed = max((release_number(v.row.releases[0]) for v in versions if v.pairs), default=0)
    markers = [v.fix.upstream_from for v in versions if v.fix.upstream_from]
    lasting = [m for m in markers if needed <= release_number(m) and not is_dev_build(m)]
    rows = [
        version.row._replace(ported=version.row.ported and not own)
        for version in versions
        if release_number(version.fix.upstream_from) <= release_number(version.row.releases[0])
    ]
    return (own or versions)[-1].fix._replace(
        optional=any(version.fix.optional for version in versions),
        upstream_from=min(lasting, key=release_number, default=""),
        rows=told_apart(widened(rows)),
    )


def _read_set(folder: str, release: str) -> list[Resolved]:
    path = f"{folder}/{release}/{MANIFEST}"
    hint = "Restore it from version control."
    data = read_file(path)
    if data is None:
        raise PatchError(f"{path} is missing.", hint)
    try:
        entries = member(parse_document(data, _FORMAT), "fixes", list)
        count = sum(len(member(entry, "pairs", list)) for entry in entries)
        if count > PAIR_COUNT_LIMIT:
            raise ValueError(f"it has {count:,} pairs, past the limit of {PAIR_COUNT_LIMIT:,}")
        versions = [_version(entry, folder, release) for entry in entries]
        if len({version.name for version in versions}) < len(versions):
            raise ValueError("two fixes have the same name")
    except NewerFormatError as error:
        raise PatchError(f"{path} is too new: {error}.", "Upgrade raypatch.") from error
    except ValueError as error:
        raise PatchError(f"{path} is not a valid manifest: {error}.", hint) from error
    return versions


def _version(entry: Any, folder: str, release: str) -> Resolved:
    place = f"{folder}/{release}/{member(entry, 'name', str)}"

    def filed(item: Any) -> Pair:
        pair = pair_from_json(item)
        hashes = member(item, "patch", str), member(item, "diff", str)
        return pair._replace(files=PairFiles(folder, f"{place}/{pair.path}", *hashes))

    origin = PORTED if member(entry, "ported", bool, False) else USER
    return entry_to_fix(entry, release, origin, tuple(map(filed, entry["pairs"])))
