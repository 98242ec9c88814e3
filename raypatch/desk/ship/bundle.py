"""`bundle`: raypatch, the selected fixes and the `patch` library in one reproducible zipapp."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from raypatch.errors import RefusedError
from raypatch.node import PACKAGE
from raypatch.node.catalog.advisories import CARRIED_ADVISORIES, dump_advisories
from raypatch.node.catalog.coverage import refuse_overlaps
from raypatch.node.catalog.formats.bundle import CARRIED, dump_carried, how_made
from raypatch.node.catalog.loading import load_every_row
from raypatch.node.catalog.request import Selection
from raypatch.node.catalog.source import source_of
from raypatch.node.diffs.engines import EngineError, load_library

SIZE_GOAL = 512 * 1024

_MAIN = "from raypatch.__main__ import run\n\nrun({!a})\n"


def build_bundle(selection: Selection, more: Mapping[str, bytes] = {}) -> bytes:
    """It carries every row of each fix, so it outlasts an upgrade of Ray. `more` goes in too."""
    selection = selection._replace(source=source_of(selection))
    loaded = {name: load_every_row(fix) for name, fix in selection.fixes.items()}
    refuse_overlaps(loaded.values())
    sources = [*Path(PACKAGE).glob("*.py"), *Path(PACKAGE).glob("node/**/*.py")]
    files = {f"raypatch/{path.relative_to(PACKAGE)}": path.read_bytes() for path in sources}
    files.update(more)
    files[CARRIED_ADVISORIES] = dump_advisories(selection)
    files[CARRIED] = dump_carried(selection._replace(fixes=loaded))
    files["__main__.py"] = _MAIN.format(how_made(selection)).encode()
    files["patch.py"] = _library_source()
    files["NOTICE"] = Path(__file__).with_name("bundle-notice.txt").read_bytes()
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
