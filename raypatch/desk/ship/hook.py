"""`hook`: install the import hook, remove it, and test that it is whole and that it starts."""

from __future__ import annotations

import glob
import os
import zipfile
import zlib
from contextlib import suppress
from functools import partial

from raypatch.errors import ModifiedError, UnsupportedError
from raypatch.node import hook
from raypatch.node.change.package import refuse_beside_a_package
from raypatch.node.change.run import Change
from raypatch.node.files.access import require_writable
from raypatch.node.files.lock import locked
from raypatch.node.files.transaction import write_all
from raypatch.node.hints import command
from raypatch.node.target.hook_settings import MODULE, HookSettings, read_settings, settings_in
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.locate import HOOK, locate_in
from raypatch.node.target.results import Result


def install_hook(change: Change, *, strict: bool) -> Result:
    """Apply the selection now, which proves it, and leave the hook to restore it."""
    site = change.install.site
    refuse_beside_a_package(settings_in(site))
    check = partial(_check_starts, change.install.interpreter, site)
    settings = HookSettings(strict, change.trial, _has_raypatch(site))
    result = change._replace(hook=settings, check_hook=check).run()
    if not result.hook_change:
        check()
    return result


def remove_hook(interpreter: Interpreter) -> str | None:
    """Where it was. Ray's files stay as they are, and Ray need not be installed."""
    site = find_hook(interpreter)
    if site:
        refuse_beside_a_package(settings_in(site))
        require_writable(f"{site}/{HOOK}.pth")
        with locked(_lock_file(site, interpreter), exclusive=True):
            write_all(hook.removing(site), site)
    return site


def find_hook(interpreter: Interpreter) -> str | None:
    """The folder that holds it."""
    sites = map(os.path.abspath, filter(None, interpreter.search_path))
    return next(filter(hook.has_any_part, sites), None)


def read_hook(site: str, interpreter: Interpreter) -> HookSettings:
    """A hook that is there, but would not restore the fixes, is an error."""
    try:
        names = (*hook.PARTS, *hook.TRIGGERS)
        if missing := [name for name in names if not os.path.isfile(f"{site}/{name}")]:
            raise ValueError(f"{missing[0]} is missing")
        settings = read_settings(site)
        _check_archive(f"{site}/{HOOK}.pyz")
    except ValueError as error:
        hint = f"Run: {reinstall_command(site)}"
        raise ModifiedError(f"The hook in {site} is damaged: {error}.", hint) from error
    if settings.needs_raypatch and not _has_raypatch(site):
        raise UnsupportedError(
            f"The hook in {site} is off, since raypatch was uninstalled there.",
            f"Remove it with `{command('hook', 'remove')}`, or run: {reinstall_command(site)}",
        )
    _check_starts(interpreter, site)
    return settings


def reinstall_command(site: str, *words: str) -> str:
    """It keeps the hook's settings."""
    settings = settings_in(site)
    if settings.package:
        return command("package", *words, "-o", "DIR") + ", and install the wheel that it writes"
    switches = {"--no-strict": not settings.strict, "--no-trial": not settings.trial}
    return command("hook", "install", *filter(switches.get, switches), *words)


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
            return
    raise ValueError(f"{os.path.basename(path)} is not a sound archive")


def _check_starts(interpreter: Interpreter, site: str) -> None:
    if not interpreter.starts_with_finder(MODULE):
        raise UnsupportedError(
            f"{interpreter.executable} does not start the hook in {site}.",
            "No hook starts from a folder on PYTHONPATH: there, put `raypatch exec` in front of "
            f"`ray start`. Elsewhere, run: {reinstall_command(site)}",
        )
