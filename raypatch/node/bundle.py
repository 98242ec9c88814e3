"""A bundle: raypatch, the selected fixes and the `patch` library in one reproducible zipapp."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path

from raypatch.errors import RefusedError
from raypatch.node import BUILTIN_FIXES, IN_BUNDLE, NODE_COMMANDS, PACKAGE
from raypatch.node.catalog.advisories import ADVISORIES_FILE
from raypatch.node.catalog.builtin import builtin, read_builtin, security_fixes
from raypatch.node.catalog.catalog import Catalog
from raypatch.node.catalog.formats.bundle import CARRIED, Carried, dump_carried
from raypatch.node.catalog.identity import identity_of
from raypatch.node.catalog.loading import load_every_row
from raypatch.node.catalog.model import USER, Fix
from raypatch.node.catalog.pins import PINS_FILE
from raypatch.node.catalog.request import Request, Selection
from raypatch.node.diffs.engines import EngineError, load_library
from raypatch.node.stamp import HASHES_MEMBER, catalogue_hash

_SHARED_BY_COMMANDS = ("__init__", "console", "main", "near_misses", "options", "reports")
_MODULES = ["__init__", "__main__", "errors", "version"]
_MODULES += (f"cli/{name}" for name in (*_SHARED_BY_COMMANDS, *NODE_COMMANDS))
_MAIN = b"from raypatch.__main__ import command\n\ncommand()\n"


def selection_bundle(selection: Selection, releases: Collection[str] = ()) -> bytes:
    """It gives a Ray this selection. It has every row of each fix, and so outlasts an upgrade."""
    own = selection.request.own
    replaced = {name for name, fix in own.items() if fix.origin == USER}
    fixes = {n: f for n, f in builtin().fixes.items() if n in selection.fixes.keys() - replaced}
    groups = sorted(selection.groups.items())
    absent = {group: sorted(set(names).difference(selection.fixes)) for group, names in groups}
    carried = Carried(Catalog(fixes, absent), selection.request, True, security_fixes())
    return _bundle(carried, identity_of(selection), releases)


def amending_bundle(change: Request, releases: Collection[str] = ()) -> bytes:
    """It has the whole catalogue, and makes this change to whatever request a Ray has."""
    asks = "amendment" if change.steps or change.own else catalogue_hash()
    return _bundle(Carried(builtin(), change, False, security_fixes()), asks, releases)


def _bundle(carried: Carried, asks: str, releases: Collection[str]) -> bytes:
    def load(fix: Fix) -> Fix:
        return load_every_row(only_for(fix, releases))

    catalog, request = carried.catalog, carried.request
    guards = {fix.name: fix for fix in carried.security_fixes}
    loaded = {name: load(fix) for name, fix in {**guards, **catalog.fixes}.items()}
    whole = Carried(
        catalog._replace(fixes={name: loaded[name] for name in catalog.fixes}),
        request._replace(own={name: load(fix) for name, fix in request.own.items()}),
        carried.replaces,
        [loaded[name] for name in guards],
    )
    files = {**_code(), CARRIED: dump_carried(whole)}
    files[HASHES_MEMBER] = f"{catalogue_hash()} {asks}".encode()
    return zipped(dict(sorted(files.items())), b"#!/usr/bin/env python3\n")


def zipped(files: Mapping[str, bytes], head: bytes = b"") -> bytes:
    """The same bytes for the same files, whenever and wherever it is built."""
    buffer = io.BytesIO()
    buffer.write(head)
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)  # dated 1980
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def only_for(fix: Fix, releases: Collection[str]) -> Fix:
    """With the rows of just these releases, if any are named."""
    if not releases:
        return fix
    rows = (r._replace(releases=tuple(filter(releases.__contains__, r.releases))) for r in fix.rows)
    return fix._replace(rows=[r for r in rows if r.releases], upstream_from=fix.cured_in or "")


def _code() -> dict[str, bytes]:
    """A bundle that renews a node's hook copies its own."""
    if IN_BUNDLE:
        with zipfile.ZipFile(BUILTIN_FIXES) as archive:
            names = (name for name in archive.namelist() if not name.endswith(".pyc"))
            return {name: archive.read(name) for name in names}
    sources = [Path(PACKAGE, f"{name}.py") for name in _MODULES]
    sources += Path(PACKAGE).glob("node/**/*.py")
    return {
        **{f"raypatch/{path.relative_to(PACKAGE)}": path.read_bytes() for path in sources},
        **{f"raypatch/{name}": read_builtin(name) for name in (ADVISORIES_FILE, PINS_FILE)},
        "__main__.py": _MAIN,
        "patch.py": _library_source(),
        "NOTICE": Path(__file__).with_name("bundle-notice.txt").read_bytes(),
    }


def _library_source() -> bytes:
    try:
        return Path(load_library().__file__ or "").read_bytes()
    except EngineError as error:
        hint = "Run: pip install patch==1.16"
        raise RefusedError(f"A bundle carries the patch library, but {error}.", hint) from error
