"""`package`: the import hook as a wheel for every platform and Python."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from raypatch.desk.ship.bundle import build_bundle
from raypatch.errors import UsageError
from raypatch.node import hook
from raypatch.node.bundle import zipped
from raypatch.node.catalog.identity import identity_of
from raypatch.node.catalog.request import Selection
from raypatch.node.files.reading import sha256
from raypatch.node.stamp import hash_of
from raypatch.node.target.hook_settings import MODULE, HookSettings
from raypatch.node.target.record import row_tail
from raypatch.version import __version__

DEFAULT_NAME = "raypatch-fixes"
_TAG = "py3-none-any"


class Package(NamedTuple):
    file_name: str
    pin: str
    data: bytes


def build_package(name: str, selection: Selection, releases: Collection[str]) -> Package:
    name = _normalized(name)
    if not selection.fixes:
        raise UsageError("No fix is selected, so the package would do nothing.", "Select some.")
    settings = HookSettings(fixes=(*selection.fixes,), holds=identity_of(selection), package=name)
    bundle = build_bundle(selection, replaces=True, releases=releases)
    files = {**hook.parts_of(settings, bundle), **hook.TRIGGERS}
    # The h keeps a hash of digits from being read as a number. No public index takes a local part.
    version = f"{__version__}+h{hash_of([sha256(data) for data in files.values()])[:12]}"
    stem = f"{name.replace('-', '_')}-{version}"
    for file, text in _metadata(name, version, selection, releases).items():
        files[f"{stem}.dist-info/{file}"] = text.encode()
    record = f"{stem}.dist-info/RECORD"
    rows = [f"{file},{row_tail(sha256(data), len(data))}\n" for file, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()
    return Package(f"{stem}-{_TAG}.whl", f"{name}=={version}", zipped(files))


def _normalized(name: str) -> str:
    normal = re.sub(r"[-_.]+", "-", name).lower()
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", normal) or normal in ("ray", "raypatch"):
        hint = "Use letters, digits and '-', and a name that no other package of yours has."
        raise UsageError(f"A package cannot be called {name!r}.", hint)
    return normal


def _metadata(
    name: str, version: str, selection: Selection, releases: Collection[str]
) -> Mapping[str, str]:
    """It does not require Ray, so that it never changes which Ray a project gets."""
    required = {
        package
        for fix in selection.fixes.values()
        for release in releases or fix.releases
        for package in fix.required_on(release)
    }
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {name}",
        f"Version: {version}",
        "Summary: Patches the Ray that is installed beside it, when that is first imported",
        "Requires-Python: >=3.8",
        *(f"Requires-Dist: {package}" for package in sorted(required)),
    ]
    wheel = f"Wheel-Version: 1.0\nGenerator: raypatch\nRoot-Is-Purelib: true\nTag: {_TAG}\n"
    return {
        "METADATA": "".join(f"{line}\n" for line in lines),
        "WHEEL": wheel,
        "entry_points.txt": f"[console_scripts]\n{name} = {MODULE}:main\n",
    }
