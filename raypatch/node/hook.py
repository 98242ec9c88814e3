"""The import hook's files, which restore the fixes on the next `import ray` after a reinstall.

They lie beside Ray, so reinstalling Ray leaves them. Those of `hook install` are in nobody's
RECORD, and those of `package` in that of its wheel.
"""

from __future__ import annotations

import os

from raypatch.node.catalog.request import Selection
from raypatch.node.files.documents import dump_document
from raypatch.node.files.staging import attributes_of
from raypatch.node.files.transaction import Phases, Put, Remove
from raypatch.node.target.hook_settings import FORMAT, LENIENT, MODULE, STRICT, HookSettings
from raypatch.node.target.interpreter import script_text
from raypatch.node.target.locate import HOOK, Install

PARTS = (f"{HOOK}.pyz", f"{HOOK}.json", f"{MODULE}.py")
TRIGGERS = {
    f"{HOOK}.start": f"{MODULE}:install\n".encode(),  # PEP 829, from Python 3.15
    f"{HOOK}.pth": f"import {MODULE}; {MODULE}.install()\n".encode(),  # ignored beside a .start
}
_CHECKED_HASH = 0b11


def has_any_part(site: str) -> bool:
    return any(os.path.lexists(f"{site}/{name}") for name in (*PARTS, *TRIGGERS))


def parts_of(settings: HookSettings, bundle: bytes) -> dict[str, bytes]:
    module = script_text("node/import_hook.py").encode()
    module = module if settings.strict else module.replace(STRICT, LENIENT)
    document = dump_document({"format": FORMAT, **settings._asdict()})
    # The settings go last, since they say that the rest is current.
    return {PARTS[0]: bundle, PARTS[2]: module, PARTS[1]: document}


def installing(install: Install, settings: HookSettings, selection: Selection) -> Phases:
    """Only the files that differ are written. What starts the hook comes last."""
    from raypatch.node.bundle import selection_bundle

    site, parts = install.site, parts_of(settings, selection_bundle(selection))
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
