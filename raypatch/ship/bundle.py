"""`bundle`: raypatch, the selected fixes and the `patch` library in one reproducible zipapp."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from raypatch.catalog.advisories import CARRIED_ADVISORIES, dump_advisories
from raypatch.catalog.carried import CARRIED, dump_carried, how_made
from raypatch.catalog.coverage import refuse_overlaps
from raypatch.catalog.loading import load_every_row
from raypatch.catalog.request import Selection
from raypatch.catalog.source import source_of
from raypatch.diffs.engines import EngineError, load_library
from raypatch.errors import RefusedError

SIZE_GOAL = 512 * 1024

_PACKAGE = Path(__file__).resolve().parent.parent
_NODE_SOURCES = (
    "*.py",
    "files/*.py",
    "diffs/*.py",
    "catalog/*.py",
    "target/*.py",
    "diagnose/*.py",
    "change/*.py",
    "cli/*.py",
    "ship/__init__.py",
    "ship/serve.py",
)
_DESK_ONLY = {
    "adapt",
    "authoring",
    "checks",
    "compare",
    "cluster",
    "deciding",
    "doctor",
    "importing",
    "merge",
    "move",
    "pairing",
    "place",
    "porting",
    "shipping",
}
_MAIN = "from raypatch.__main__ import run\n\nrun({!a})\n"


def build_bundle(selection: Selection, more: Mapping[str, bytes] = {}) -> bytes:
    """It carries every row of each fix, so it outlasts an upgrade of Ray. `more` goes in too."""
    selection = selection._replace(source=source_of(selection))
    loaded = {name: load_every_row(fix) for name, fix in selection.fixes.items()}
    refuse_overlaps(loaded.values())
    files = {
        f"raypatch/{path.relative_to(_PACKAGE).as_posix()}": path.read_bytes()
        for pattern in _NODE_SOURCES
        for path in _PACKAGE.glob(pattern)
        if path.stem not in _DESK_ONLY
    }
    files.update(more)
    files[CARRIED_ADVISORIES] = dump_advisories(selection)
    files[CARRIED] = dump_carried(selection._replace(fixes=loaded))
    files["__main__.py"] = _MAIN.format(how_made(selection)).encode()
    files["patch.py"] = _library_source()
    files["NOTICE"] = (_PACKAGE / "ship" / "bundle-notice.txt").read_bytes()
    buffer = io.BytesIO()
    buffer.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            member = zipfile.ZipInfo(name)  # dated 1980, whenever it is built
            member.external_attr = 0o100644 << 16
            archive.writestr(member, files[name], zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def _library_source() -> bytes:
    try:
        return Path(load_library().__file__ or "").read_bytes()
    except EngineError as error:
        raise RefusedError(
            f"A bundle carries the patch library, but {error}.", "Run: pip install patch==1.16"
        ) from error
