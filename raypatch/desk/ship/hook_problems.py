"""Why a hook that is whole, and that Python starts, would still let an unpatched Ray load."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.ship.hook import reinstall_command
from raypatch.errors import ModifiedError, UnsupportedError
from raypatch.node.catalog.catalog import read_user_folder
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.model import USER, Fix
from raypatch.node.catalog.selection import select
from raypatch.node.files.lock import locked
from raypatch.node.target.held_request import hook_contents, results_of, selection_for
from raypatch.node.target.hook_settings import HookSettings
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.launch import imported_from, is_same_ray
from raypatch.node.target.locate import locate_in
from raypatch.node.target.status import read_status
from raypatch.node.target.survey import PATCHED, Survey


class Problem(NamedTuple):
    message: str
    hint: str


def problems_of(
    site: str, settings: HookSettings, interpreter: Interpreter, flags: Flags
) -> list[Problem]:
    """With a selection, it is also a problem if the hook lacks one of those fixes."""
    problems = []
    copy: Mapping[str, Fix] = {}
    if imported_from([site]):
        install = locate_in(site, interpreter)
        with locked(install.lock_file, exclusive=False):
            survey = Survey(install)
            _, copy = hook_contents(survey) or (None, copy)
            wanted = selection_for(flags, survey).fixes if flags.is_given else {}
            has = {name: results_of(fix, survey) for name, fix in copy.items()}
            lacking = [n for n, fix in wanted.items() if has.get(n, ()) != results_of(fix, survey)]
        if unfit := sorted(name for name, results in has.items() if results is None):
            message = f"The hook's copy of {', '.join(unfit)} does not fit the installed Ray."
            is_users = any(copy[name].origin == USER for name in unfit)
            problems.append(Problem(message, _how_to_fit(site, settings, flags, is_users)))
    else:
        lacking = [n for n in select(flags).fixes if flags.is_given and n not in settings.fixes]
    if lacking:
        message = f"The hook lacks {', '.join(lacking)}, or has another version."
        problems.append(Problem(message, f"Run: {reinstall_command(site, *flags.to_words())}"))
    other = imported_from(interpreter.search_path)
    if other and not is_same_ray(other, site) and not _is_patched(other, copy, interpreter):
        message = f"Python imports the Ray at {other}/ray, which is not patched."
        hint = "Patch that Ray, uninstall it, or take it off the search path."
        problems.append(Problem(f"{message} The hook looks after only the one beside it.", hint))
    return problems


def _is_patched(site: str, copy: Mapping[str, Fix], interpreter: Interpreter) -> bool:
    """As the hook sees it: with any selection, or in need of none of the hook's fixes."""
    with suppress(ModifiedError, UnsupportedError):
        other = locate_in(site, interpreter)
        survey = Survey(other)
        needs_none = bool(copy) and all(results_of(fix, survey) == {} for fix in copy.values())
        return needs_none or read_status(other).state == PATCHED
    return False


def _how_to_fit(site: str, settings: HookSettings, flags: Flags, is_users: bool) -> str:
    if not is_users:
        return f"With a raypatch that knows this Ray, run: {reinstall_command(site)}"
    folders = flags.patches or tuple(filter(os.path.isdir, settings.patches)) or ("DIR",)
    # A folder adds all its fixes, so those that the hook does not have are skipped.
    held = (read_user_folder(folder, required=False).values() for folder in folders)
    plain = {fix.name for fixes in held for fix in fixes if not fix.optional}
    words = Flags(folders, skip=tuple(sorted(plain.difference(settings.fixes)))).to_words()
    renew = reinstall_command(site, *words)
    return f"Port your fixes to this Ray, if you have not yet. Then run: {renew}"
