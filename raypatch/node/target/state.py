"""The state file: what was applied, with all that `status` and `revert` need.

It doubles as the journal. A change first writes a pending state that explains every file,
old or new, and writes the final state last.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from raypatch.node.catalog.formats.old_request import OldSelection, old_selection
from raypatch.node.catalog.formats.request_json import request_from_json, request_to_json
from raypatch.node.catalog.formats.state_entry import pack, unpack
from raypatch.node.catalog.model import Resolved, pairs_by_path
from raypatch.node.catalog.request import Request
from raypatch.node.catalog.validation import check_digest, check_path
from raypatch.node.files.documents import member, parse_document
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import sha256
from raypatch.node.target.bytecode import source_name
from raypatch.node.target.record import RecordRow, row_from_json
from raypatch.node.target.removed import Removed, removed_from_json, removed_to_json
from raypatch.version import __version__

FORMAT, WITH_REMOVED_FOLDERS = 1, 2
"""Old bundles can handle any other node, and refuse a format that they do not know."""


class FileRecord(NamedTuple):
    stock: str | None
    result: str | None
    rows: dict[str, RecordRow]
    """The stock rows of RECORD that we changed or took out for this file."""
    earlier: tuple[str | None, ...]
    """While a change is pending, the hashes of earlier patched contents that it may still have."""
    bytecode: dict[str, int]
    """The .pyc files that we removed and must build again, with their flags."""


class State(NamedTuple):
    fixes: tuple[Resolved, ...]
    files: dict[str, FileRecord]
    pending: bool = False
    request: Request | OldSelection = OldSelection()
    """Of its own fixes, it has only those that this Ray does not need. `fixes` has the others."""
    removed: Removed = Removed()
    changed_at: float = 0.0
    """If only the request was recorded since Ray's files last changed, the time of that change."""
    stamp: Mapping[str, Any] | None = None
    """What lets a repeat finish early."""
    holds: str = ""
    """The identity of its selection."""

    @property
    def fingerprint(self) -> str:
        return fingerprint_of({path: file.result for path, file in self.files.items()})


NO_STATE = State((), {})


def fingerprint_of(results: Mapping[str, str | None]) -> str:
    """Depends on the patched content alone, not on names, engine or route."""
    lines = sorted(f"{path}\0{result or ''}\n" for path, result in results.items())
    return sha256("".join(lines).encode())[:12]


def dump_state(state: State, release: str) -> bytes:
    assert isinstance(state.request, Request)  # an old selection is migrated by every plan
    document = {
        "format": WITH_REMOVED_FOLDERS if state.removed.fixes else FORMAT,
        "written_by": __version__,
        "pinned": True,  # format 1 demands it
        "pending": state.pending,
        "wanted": request_to_json(state.request),
        "holds": state.holds,
        "changed_at": state.changed_at,
        "files": {path: file._asdict() for path, file in sorted(state.files.items())},
        "fixes": [pack(fix, release) for fix in state.fixes],
        "removed": removed_to_json(state.removed, release) if state.removed.fixes else None,
        "stamp": state.stamp,
    }
    return json.dumps(document).encode() + b"\n"


def parse_state(data: bytes) -> State:
    """Raises ValueError."""
    document = parse_document(data, WITH_REMOVED_FOLDERS, oldest=FORMAT)
    entries = member(document, "files", dict)
    files = {check_path(path): _file(path, entry) for path, entry in entries.items()}
    wanted, removed, stamp = map(document.get, ("wanted", "removed", "stamp"))
    state = State(
        tuple(map(unpack, member(document, "fixes", list))),
        files,
        member(document, "pending", bool),
        request_from_json(wanted) if wanted else old_selection(document),
        removed_from_json(removed) if removed else Removed(),
        member(document, "changed_at", float, 0.0),
        stamp if wanted and isinstance(stamp, dict) else None,
        member(document, "holds", str, ""),
    )
    patched = pairs_by_path(state.fixes).keys()
    if not (patched <= files.keys() if state.pending else patched == files.keys()) or not files:
        raise ValueError("its fixes and its files do not agree")
    return state


def _file(path: str, entry: Any) -> FileRecord:
    rows = {name: row_from_json(row) for name, row in member(entry, "rows", dict).items()}
    bytecode = member(entry, "bytecode", dict)
    name = name_of(path)
    # An uninstaller deletes whatever RECORD lists, so a foreign row is as bad as a foreign path.
    foreign = [other for other in [*rows.keys() - {name}, *bytecode] if source_name(other) != name]
    if foreign:
        raise ValueError(f"{foreign[0]!r} does not belong to {name}")
    return FileRecord(
        stock=check_digest(entry.get("stock", "")),
        result=check_digest(entry.get("result", "")),
        rows=rows,
        earlier=tuple(map(check_digest, member(entry, "earlier", list))),
        bytecode={other: member(bytecode, other, int) for other in bytecode},
    )
