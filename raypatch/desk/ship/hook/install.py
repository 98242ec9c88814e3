"""`hook`: files beside Ray that restore the fixes on the next `import ray` after a reinstall.

They are in nobody's RECORD, so neither reinstalling Ray nor upgrading raypatch removes them.
"""

from __future__ import annotations

import glob
import os
import zipfile
import zlib
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from raypatch.desk.ship.bundle import build_bundle
from raypatch.desk.ship.hook.renewal import to_restore
from raypatch.errors import ModifiedError, UnsupportedError
from raypatch.node.catalog.formats.bundle import CARRIED_FORMAT1, carried_by, dump_for_format1
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.request import Selection
from raypatch.node.catalog.selection import resolve_all
from raypatch.node.change.run import Change
from raypatch.node.files import staging
from raypatch.node.files.access import require_writable
from raypatch.node.files.documents import dump_document, member, parse_document, strings
from raypatch.node.files.lock import locked
from raypatch.node.files.reading import read_file
from raypatch.node.files.transaction import Put, Remove, write_all
from raypatch.node.hints import command
from raypatch.node.target.interpreter import Interpreter, script_text
from raypatch.node.target.locate import HOOK, locate_in
from raypatch.node.target.results import Result
from raypatch.node.target.survey import Survey

_FORMAT = 1
_MODULE = "_raypatch_hook"
_PARTS = (f"{HOOK}.pyz", f"{HOOK}.json", f"{_MODULE}.py")
_TRIGGERS = {
    f"{HOOK}.start": f"{_MODULE}:install\n".encode(),  # PEP 829, from Python 3.15
    f"{HOOK}.pth": f"import {_MODULE}; {_MODULE}.install()\n".encode(),  # ignored beside a .start
}
_CHECKED_HASH = 0b11
_LENIENT, _STRICT = b"\n_STRICT = False", b"\n_STRICT = True"


class Hook(NamedTuple):
    site: str
    strict: bool
    fixes: tuple[str, ...]
    trial: bool = True
    patches: tuple[str, ...] = ()
    """The folders that its fixes came from, as far as they are known."""


def install_hook(change: Change, *, strict: bool) -> tuple[Hook, Result]:
    """Apply the selection now, which proves it, and leave the hook to restore it."""
    install, site, trial = change.install, change.install.site, change.trial
    survey = Survey(install)
    selection = to_restore(change.selection, survey)
    hook = Hook(site, strict, tuple(sorted(selection.fixes)), trial, _folders(selection, site))
    settings = {
        "format": _FORMAT,
        "strict": strict,
        "trial": trial,
        "fixes": hook.fixes,
        "patches": hook.patches,
        # Uninstalling raypatch switches the hook off, unless it came from another environment.
        "needs_raypatch": _has_raypatch(site),
    }
    module = script_text("node/import_hook.py").encode()
    module = module.replace(_LENIENT, _STRICT) if strict else module
    parts = dict(zip(_PARTS, (_bundle(selection, survey), dump_document(settings), module)))
    # Without bytecode, a read-only image would compile the module at every start of Python.
    (pyc,) = install.interpreter.compile([(module, f"{site}/{_MODULE}.py", 0, _CHECKED_HASH, 0)])
    like = staging.attributes_of(install.path(install.metadata_name))
    phases = [
        [Put(f"{site}/{n}", data, like) for n, data in files.items() if install.read(n) != data]
        for files in (parts, _TRIGGERS)
    ]
    if any(phases):
        require_writable(f"{site}/{HOOK}.pth")
        cache = install.path("__pycache__/")
        if isinstance(pyc, bytes) and (os.access(cache, os.W_OK) or not os.path.exists(cache)):
            phases[0].append(Put(f"{cache}{_MODULE}.{install.interpreter.tag}.pyc", pyc, like))
    result = change._replace(selection=selection).run()
    verify = partial(_check_starts, install.interpreter, site)
    if any(phases):
        with locked(install.lock_file, exclusive=True):
            write_all(phases, site, verify)
    else:
        verify()
    return hook, result


def remove_hook(interpreter: Interpreter) -> str | None:
    """Where it was. Ray's files stay as they are, and Ray need not be installed."""
    site = _find(interpreter)
    if site:
        require_writable(f"{site}/{HOOK}.pth")
        compiled = glob.glob(f"{glob.escape(site)}/__pycache__/{_MODULE}.*.pyc")
        parts = [*(f"{site}/{name}" for name in _PARTS), *compiled, f"{site}/__pycache__"]
        with locked(_lock_file(site, interpreter), exclusive=True):
            triggers = [Remove(f"{site}/{name}") for name in _TRIGGERS]
            write_all([triggers, list(map(Remove, parts))], site)
    return site


def read_hook(interpreter: Interpreter) -> Hook | None:
    """A hook that is there, but would not restore the fixes, is an error."""
    site = _find(interpreter)
    if site is None:
        return None
    try:
        missing = [name for name in (*_PARTS, *_TRIGGERS) if not os.path.isfile(f"{site}/{name}")]
        if missing:
            raise ValueError(f"{missing[0]} is missing")
        hook, needs_raypatch = _read_settings(site)
        _check_archive(f"{site}/{HOOK}.pyz")
    except ValueError as error:
        hint = f"Run: {_reinstall(site)}"
        raise ModifiedError(f"The hook in {site} is damaged: {error}.", hint) from error
    if needs_raypatch and not _has_raypatch(site):
        raise UnsupportedError(
            f"The hook in {site} is off, since raypatch was uninstalled there.",
            f"Remove it with `{command('hook', 'remove')}`, or run: {_reinstall(site)}",
        )
    _check_starts(interpreter, site)
    return hook


def _read_settings(site: str) -> tuple[Hook, bool]:
    """The hook, and whether it needs raypatch beside it. Raises ValueError."""
    settings = parse_document(read_file(f"{site}/{HOOK}.json") or b"", _FORMAT)
    strict, trial = member(settings, "strict", bool), member(settings, "trial", bool, True)
    fixes, patches = strings(settings, "fixes", str), strings(settings, "patches", str)
    return Hook(site, strict, fixes, trial, patches), member(settings, "needs_raypatch", bool)


def _folders(selection: Selection, site: str) -> tuple[str, ...]:
    if not selection.kept:
        return tuple(map(os.path.abspath, selection.request.patches if selection.request else ()))
    with suppress(ValueError):
        earlier, _ = _read_settings(site)
        if set(earlier.fixes) == set(selection.fixes):
            return earlier.patches
    return ()


def _reinstall(site: str) -> str:
    """The command that mends a damaged hook, and keeps it strict if it was."""
    strict = _STRICT in (read_file(f"{site}/{_MODULE}.py") or b"")
    with suppress(ValueError):
        strict = _read_settings(site)[0].strict
    return command("hook", "install", *(["--strict"] if strict else []))


def _lock_file(site: str, interpreter: Interpreter) -> str:
    """Ray's, if it is there, since a change to Ray keeps its temporary files in the same folder."""
    with suppress(UnsupportedError):
        return locate_in(site, interpreter).lock_file
    return site


def _has_raypatch(site: str) -> bool:
    return bool(glob.glob(f"{glob.escape(site)}/raypatch-*.dist-info"))


def _check_archive(path: str) -> None:
    with suppress(zipfile.BadZipFile, zlib.error, EOFError), zipfile.ZipFile(path) as archive:
        if archive.testzip() is None:
            carried_by(path)
            return
    raise ValueError(f"{os.path.basename(path)} is not a sound archive")


def _check_starts(interpreter: Interpreter, site: str) -> None:
    if not interpreter.starts_with_finder(_MODULE):
        raise UnsupportedError(
            f"{interpreter.executable} does not start the hook in {site}.",
            "No hook starts from a folder on PYTHONPATH: there, put `raypatch exec` in front of "
            f"`ray start`. Elsewhere, run: {_reinstall(site)}",
        )


def _find(interpreter: Interpreter) -> str | None:
    for site in filter(None, interpreter.search_path):
        if any(os.path.lexists(f"{site}/{name}") for name in (*_PARTS, *_TRIGGERS)):
            return os.path.abspath(site)
    return None


def _bundle(selection: Selection, survey: Survey) -> bytes:
    """Bundles of raypatch 0.1 read a hook's selection too, and only in their own format."""
    resolved = resolve_all(selection.fixes, survey.release, survey.stock_hash)
    applied = load([fix for fix in resolved if fix.pairs], survey.stock)
    older = dump_for_format1(selection, applied, survey.release)
    return build_bundle(selection, {CARRIED_FORMAT1: older})
