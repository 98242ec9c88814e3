"""Why a hook that is whole, and that Python starts, would still let an unpatched Ray load."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.ship.hook.install import Hook
from raypatch.errors import ModifiedError, UnsupportedError
from raypatch.node.catalog.formats.bundle import carried_by
from raypatch.node.catalog.model import USER, Fix
from raypatch.node.catalog.request import Request, Selection
from raypatch.node.change.run import Change
from raypatch.node.files.lock import locked
from raypatch.node.hints import command
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.launch import imported_from, is_same_ray
from raypatch.node.target.locate import HOOK, locate_in
from raypatch.node.target.status import read_status
from raypatch.node.target.survey import PATCHED, Survey


class Problem(NamedTuple):
    message: str
    hint: str


def problems_of(hook: Hook, interpreter: Interpreter, wanted: Selection) -> list[Problem]:
    """`wanted` counts only if someone gave it."""
    problems = []
    copy = carried_by(f"{hook.site}/{HOOK}.pyz").selection
    site = imported_from(interpreter.search_path)
    if site and not is_same_ray(site, hook.site) and not _is_patched(site, copy, interpreter):
        message = f"Python imports the Ray at {site}/ray, which is not patched."
        hint = "Patch that Ray, uninstall it, or take it off the search path."
        problems.append(Problem(f"{message} The hook looks after only the one beside it.", hint))
    unfit, lacking = [], sorted(set(wanted.fixes).difference(copy.fixes))
    if imported_from([hook.site]):
        install = locate_in(hook.site, interpreter)
        with locked(install.lock_file, exclusive=False):
            survey = Survey(install)
            has = {name: _results(fix, survey) for name, fix in copy.fixes.items()}
            unfit = sorted(name for name, results in has.items() if results is None)
            fitting = [fix for name, fix in wanted.fixes.items() if has.get(name) is not None]
            lacking += [fix.name for fix in fitting if has[fix.name] != _results(fix, survey)]
    renew = _renewal(hook, copy, wanted)
    if unfit:
        message = f"The hook's copy of {', '.join(unfit)} does not fit the installed Ray."
        first = _preparation(hook, [copy.fixes[name] for name in unfit], wanted)
        problems.append(Problem(message, f"{first}: {renew}"))
    if lacking and wanted.given:
        message = f"The hook lacks {', '.join(sorted(lacking))}, or has another version."
        problems.append(Problem(message, f"Run: {renew}"))
    return problems


def _results(fix: Fix, survey: Survey) -> dict[str, str | None] | None:
    resolved = fix.resolve(survey.release, survey.stock_hash)
    return resolved.row.results if resolved else None


def _is_patched(site: str, copy: Selection, interpreter: Interpreter) -> bool:
    """As the hook sees it: with any selection, or in need of none of the hook's fixes."""
    with suppress(ModifiedError, UnsupportedError):
        other = locate_in(site, interpreter)
        return read_status(other).state == PATCHED or Change(other, copy).has_selection()
    return False


def _preparation(hook: Hook, unfit: Sequence[Fix], wanted: Selection) -> str:
    if not any(fix.origin == USER for fix in unfit):
        return "With a raypatch that knows this Ray, run"
    if wanted.given or _known_folders(hook):
        return "Port your fixes to this Ray, if you have not yet. Then run"
    return "Port your fixes to this Ray, and add their folder with --patches to this command"


def _renewal(hook: Hook, copy: Selection, wanted: Selection) -> str:
    """With no selection flags, `hook install` renews the fixes that the node has."""
    request = Request()
    if wanted.given and wanted.request:
        folders = tuple(map(os.path.abspath, wanted.request.patches))
        request = wanted.request._replace(patches=folders)
    elif copy.request and _known_folders(hook):
        request = copy.request._replace(patches=hook.patches)
    switches = {"--strict": hook.strict, "--no-trial": not hook.trial}
    return command("hook", "install", *filter(switches.get, switches), *request.to_flags())


def _known_folders(hook: Hook) -> bool:
    return bool(hook.patches) and all(map(os.path.isdir, hook.patches))
