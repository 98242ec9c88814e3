"""The import hook's files, which restore the fixes on the next `import ray` after a reinstall.

They lie beside Ray and are in nobody's RECORD, so neither reinstalling Ray nor upgrading raypatch
removes them.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from raypatch.node.catalog.request import Selection
from raypatch.node.files.documents import dump_document, member, parse_document, strings
from raypatch.node.files.reading import read_file
from raypatch.node.files.staging import attributes_of
from raypatch.node.files.transaction import Phases, Put, Remove
from raypatch.node.target.interpreter import script_text
from raypatch.node.target.locate import HOOK, Install

MODULE = "_raypatch_hook"
PARTS = (f"{HOOK}.pyz", f"{HOOK}.json", f"{MODULE}.py")
TRIGGERS = {
    f"{HOOK}.start": f"{MODULE}:install\n".encode(),  # PEP 829, from Python 3.15
    f"{HOOK}.pth": f"import {MODULE}; {MODULE}.install()\n".encode(),  # ignored beside a .start
}
_FORMAT = 1
_CHECKED_HASH = 0b11
_STRICT, _LENIENT = b"\n_STRICT = True", b"\n_STRICT = False"


class HookSettings(NamedTuple):
    strict: bool = True
    trial: bool = True
    needs_raypatch: bool = False
    """Uninstalling raypatch switches the hook off, unless it came from another environment."""
    patches: tuple[str, ...] = ()
    """The folders that its fixes came from, as far as they are known."""
    fixes: tuple[str, ...] = ()
    holds: str = ""
    """The identity of its selection."""


def read_settings(site: str) -> HookSettings:
    """Raises ValueError."""
    document = parse_document(read_file(f"{site}/{HOOK}.json") or b"", _FORMAT)
    return HookSettings(
        member(document, "strict", bool),
        member(document, "trial", bool, True),
        member(document, "needs_raypatch", bool),
        strings(document, "patches", str),
        strings(document, "fixes", str),
        member(document, "holds", str, ""),
    )


def settings_in(site: str) -> HookSettings:
    """If they are damaged, the hook's module still says whether it is strict."""
    with suppress(ValueError):
        return read_settings(site)
    return HookSettings(strict=_LENIENT not in (read_file(f"{site}/{MODULE}.py") or b""))


def has_any_part(site: str) -> bool:
    return any(os.path.lexists(f"{site}/{name}") for name in (*PARTS, *TRIGGERS))


def parts_of(settings: HookSettings, selection: Selection) -> dict[str, bytes]:
    from raypatch.node.bundle import selection_bundle

    module = script_text("node/import_hook.py").encode()
    module = module if settings.strict else module.replace(_STRICT, _LENIENT)
    document = dump_document({"format": _FORMAT, **settings._asdict()})
    # The settings go last, since they say that the rest is current.
    return {PARTS[0]: selection_bundle(selection), PARTS[2]: module, PARTS[1]: document}


def installing(install: Install, settings: HookSettings, selection: Selection) -> Phases:
    """Only the files that differ are written. What starts the hook comes last."""
    site, parts = install.site, parts_of(settings, selection)
    like = attributes_of(install.path(install.metadata_name))
    files = {**parts, **TRIGGERS}.items()
    puts = [Put(f"{site}/{name}", data, like) for name, data in files if install.read(name) != data]
    cache = install.path("__pycache__/")
    if puts and (os.access(cache, os.W_OK) or not os.path.exists(cache)):
        # Without bytecode, a read-only image would compile the module at every start of Python.
        job = (parts[f"{MODULE}.py"], f"{site}/{MODULE}.py", 0, _CHECKED_HASH, 0)
        if isinstance(pyc := install.interpreter.compile([job])[0], bytes):
            puts.append(Put(f"{cache}{MODULE}.{install.interpreter.tag}.pyc", pyc, like))
    return [[put] for put in puts]


def removing(site: str) -> Phases:
    cache = f"{site}/__pycache__"
    names = os.listdir(cache) if os.path.isdir(cache) else ()
    compiled = [f"{cache}/{name}" for name in names if name.startswith(f"{MODULE}.")]
    parts = [*(f"{site}/{name}" for name in PARTS), *compiled, cache]
    return [[Remove(f"{site}/{name}") for name in TRIGGERS], list(map(Remove, parts))]
