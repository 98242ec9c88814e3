"""`bundle`: raypatch, the selected fixes and the `patch` library in one reproducible zipapp."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from raypatch.desk.folder.overlaps import find_overlaps
from raypatch.errors import RefusedError
from raypatch.node import NODE_COMMANDS, PACKAGE
from raypatch.node.catalog.advisories import ADVISORIES_FILE
from raypatch.node.catalog.builtin import read_builtin, security_fixes
from raypatch.node.catalog.coverage import resolve_recorded, users_releases
from raypatch.node.catalog.formats.bundle import CARRIED, dump_carried
from raypatch.node.catalog.loading import load_every_row
from raypatch.node.catalog.model import BUILTIN
from raypatch.node.catalog.pins import PINS_FILE
from raypatch.node.catalog.request import Selection
from raypatch.node.diffs.engines import EngineError, load_library

SIZE_GOAL = 768 * 1024
"""What fills a ConfigMap's 1 MiB, once it is in base64."""

_SHARED_BY_COMMANDS = ("__init__", "console", "main", "options", "reports")
_MODULES = ["__init__", "__main__", "errors", "version"]
_MODULES += (f"cli/{name}" for name in (*_SHARED_BY_COMMANDS, *NODE_COMMANDS))
_MAIN = b"from raypatch.__main__ import command\n\ncommand()\n"


def build_bundle(selection: Selection, more: Mapping[str, bytes] = {}) -> bytes:
    """It carries every row of each fix, so it outlasts an upgrade of Ray. `more` goes in too."""
    loaded = {name: load_every_row(fix) for name, fix in selection.fixes.items()}
    for release in users_releases(loaded.values()):  # tests cover the built-in fixes alone
        found = filter(None, resolve_recorded(loaded.values(), release).values())
        if overlaps := list(find_overlaps(found, None).values()):
            raise overlaps[0]
    sources = [Path(PACKAGE, f"{name}.py") for name in _MODULES]
    sources += Path(PACKAGE).glob("node/**/*.py")
    files = {f"raypatch/{path.relative_to(PACKAGE)}": path.read_bytes() for path in sources}
    files.update(more)
    files.update((f"raypatch/{name}", read_builtin(name)) for name in (ADVISORIES_FILE, PINS_FILE))
    carried = {name for name, fix in loaded.items() if fix.origin == BUILTIN}
    unselected = (load_every_row(fix) for fix in security_fixes() if fix.name not in carried)
    files[CARRIED] = dump_carried(selection._replace(fixes=loaded), unselected)
    files["__main__.py"] = _MAIN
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
        hint = "Run: pip install patch==1.16"
        raise RefusedError(f"A bundle carries the patch library, but {error}.", hint) from error
