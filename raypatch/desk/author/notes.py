"""What `edit`, `import` and `port` leave for `commit`, beside the work folder."""

from __future__ import annotations

from typing import Any, NamedTuple

from raypatch.node.catalog.validation import check_path
from raypatch.node.files.documents import dump_document, member, parse_document, strings

_FORMAT = 1


class Notes(NamedTuple):
    release: str
    wheel: str
    """The wheel or release that the copies came from, or "" for an installed Ray."""
    files: list[str]
    """The files that were handed out. One that is gone is to be deleted."""
    unresolved: dict[str, str | None]
    """The files that had a conflict, with their hashes as they were handed out."""
    saved: str
    """A hash of this release's version of the fix then, which `commit` replaces."""
    handed_out: str
    """A hash of all the copies at first. While it holds, nobody's work is in them."""
    draft: dict[str, Any] | None = None
    """What `import` was told about the fix."""


def dump_notes(notes: Notes) -> bytes:
    return dump_document({"format": _FORMAT, **notes._asdict()})


def parse_notes(data: bytes) -> Notes:
    """Raises ValueError."""
    document = parse_document(data, _FORMAT)
    return Notes(
        member(document, "release", str),
        member(document, "wheel", str),
        list(strings(document, "files", check_path)),
        member(document, "unresolved", dict),
        member(document, "saved", str),
        member(document, "handed_out", str, ""),
        member(document, "draft", dict) if document.get("draft") else None,
    )
