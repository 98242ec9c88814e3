"""The state file: what was applied, with all that `status` and `revert` need.

It doubles as the journal. A change first writes a pending state that explains every file,
old or new, and writes the final state last.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from raypatch.node.catalog.formats.state_entry import pack, unpack
from raypatch.node.catalog.model import Resolved, pairs_by_path
from raypatch.node.catalog.request import Request, request_from_json
from raypatch.node.catalog.validation import check_digest, check_path
from raypatch.node.files.documents import member, parse_document
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import sha256
from raypatch.node.target.bytecode import source_name
from raypatch.node.target.record import RecordRow, row_from_json
from raypatch.version import __version__

FORMAT = 1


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
    pinned: bool = False
    pending: bool = False
    request: Request | None = None
    """What was asked for. raypatch 0.1 did not record it."""
    adapted: Mapping[str, str] = {}
    """As in a `Selection`."""
    changed_at: float = 0.0
    """If only the request was recorded since Ray's files last changed, the time of that change."""
    stamp: Mapping[str, object] | None = None
    """Only the short path reads it."""

    @property
    def fingerprint(self) -> str:
        """Depends on the patched content alone, not on names, engine or route."""
        lines = sorted(f"{path}\0{file.result or ''}\n" for path, file in self.files.items())
        return sha256("".join(lines).encode())[:12]


NO_STATE = State((), {})


def dump_state(state: State, release: str) -> bytes:
    document = {
        "format": FORMAT,
        **state._asdict(),
        "request": state.request and state.request.to_json(),
        "written_by": __version__,
        "files": {path: file._asdict() for path, file in sorted(state.files.items())},
        "fixes": [pack(fix, release) for fix in state.fixes],
    }
    return json.dumps(document).encode() + b"\n"


def parse_state(data: bytes) -> State:
    """Raises ValueError."""
    document = parse_document(data, FORMAT)
    entries = member(document, "files", dict)
    files = {check_path(path): _file(path, entry) for path, entry in entries.items()}
    fixes = tuple(map(unpack, member(document, "fixes", list)))
    flags = member(document, "pinned", bool), member(document, "pending", bool)
    request = request_from_json(document.get("request"))
    newer = member(document, "adapted", dict, {}), member(document, "changed_at", float, 0.0)
    state = State(fixes, files, *flags, request, *newer)
    patched = pairs_by_path(fixes).keys()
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
