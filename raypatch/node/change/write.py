"""Carry out a plan on an install: render, write, and read back."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial

from raypatch.errors import RefusedError, describe, hint_for
from raypatch.node.catalog.model import Contents
from raypatch.node.change.contents import render_plan
from raypatch.node.change.folder_steps import saved_files
from raypatch.node.change.phases import PhaseBuilder, saved_edits
from raypatch.node.change.plan import Plan
from raypatch.node.change.stamper import Stamper
from raypatch.node.diffs.engines import Renderer
from raypatch.node.files.names import name_of
from raypatch.node.files.staging import scratch_folder
from raypatch.node.files.transaction import write_all
from raypatch.node.target.locate import Install
from raypatch.node.target.removed import backup_name
from raypatch.node.target.results import Result, Status
from raypatch.node.target.state import State
from raypatch.node.target.status import PARTIAL, ray_of, status_of
from raypatch.node.target.survey import PATCHED, Survey


def rehearse(install: Install, survey: Survey, plan: Plan, engine: str) -> Result:
    with ExitStack() as stack:
        renderer = None
        with suppress(OSError):  # with no temporary folder the pairs are proven, but no engine runs
            renderer = Renderer(engine, stack.enter_context(scratch_folder()))
        contents = render_plan(plan, renderer, install.interpreter)
    result = plan.result(status_of(install, survey, plan.selection), survey)
    return _result(install, result, plan, contents, renderer)


def write(
    install: Install, survey: Survey, plan: Plan, engine: str, stamper: Stamper | None
) -> Result:
    """The caller holds the lock."""
    with scratch_folder(install.staging_folder) as scratch:
        renderer = Renderer(engine, scratch)
        contents = render_plan(plan, renderer, install.interpreter)
    status = status_of(install, survey, plan.selection) if plan.is_done else None
    # Until the change is written, only these parts of the status are known, or needed.
    planned = Status(PATCHED, ray_of(install, survey), None, (), (), False, 0)
    result = _result(install, plan.result(planned, survey), plan, contents, renderer)

    def finish(state: State, files: Contents) -> State:
        state = state._replace(changed_at=status.changed_at if status else 0.0)
        if stamper and install.has_record and not plan.stuck:
            patched = planned._replace(fingerprint=state.fingerprint, fixes=result.fixes)
            repeat = result._replace(status=patched, changed=False, recorded=False)
            repeat = repeat._replace(removed=(), changes=(), saved=(), engine_failures=())
            repeat = repeat._replace(added=(), reopened=())
            with suppress(OSError, ValueError):  # a repeat then takes the full path
                return state._replace(stamp=stamper.stamp(install, survey, plan, files, repeat))
        return state

    phases = PhaseBuilder(install, survey, plan, contents).phases(finish)
    owners = _owners(install, contents)
    try:
        verify = partial(_read_back, install, plan, contents)
        status = write_all(phases, install.staging_folder, verify)
    except OSError as error:
        hint = f"{hint_for(error.errno)} `status` shows the state of Ray's files."
        raise RefusedError(f"Writing to Ray failed: {describe(error)}.", hint) from error
    taken_over = (path for path, uid in _owners(install, owners).items() if uid != owners[path])
    return result._replace(status=status or planned, owner_changed=tuple(sorted(taken_over)))


def _owners(install: Install, paths: Iterable[str]) -> dict[str, int]:
    files = {path: install.path(name_of(path)) for path in paths}
    return {path: os.lstat(file).st_uid for path, file in files.items() if os.path.lexists(file)}


def _read_back(install: Install, plan: Plan, contents: Contents) -> Status:
    survey = Survey(install)
    hint = "Check the disk, and that nothing else is installing Ray. Then run this again."
    if name := next(_misplaced(survey, plan, contents), None):
        message = f"{name} does not hold what was just written, so the change was undone."
        raise RefusedError(message, hint)
    status = status_of(install, survey, plan.selection)
    if status.state == PARTIAL and not status.missing_packages:
        message = "Ray's records do not agree with what was just written, so the change was undone."
        raise RefusedError(message, hint)
    return status


def _misplaced(survey: Survey, plan: Plan, contents: Contents) -> Iterator[str]:
    for target in plan.targets:
        seen = survey.file(target.seen.path)
        if seen.content != contents[seen.path]:
            yield name_of(seen.path)
        if target.backup_hash and seen.backup_hash != target.backup_hash:
            yield survey.backup_name(seen.path)
    tree, removal = survey.tree, plan.removal
    backed_up = removal.leaving.keys() & removal.journal.backups
    moved = {**removal.returning, **{backup_name(tree, n): removal.leaving[n] for n in backed_up}}
    yield from (name for name, digest in moved.items() if tree.hash_of(name) != digest)
    for folder in map(name_of, removal.journal.folders):
        if tree.sizes_under(folder) is not None:
            yield f"{folder}/"


def _result(
    install: Install, result: Result, plan: Plan, contents: Contents, renderer: Renderer | None
) -> Result:
    changes = [seen.path for seen, _, _ in plan.targets if contents[seen.path] != seen.content]
    changes += (f"{path}/" for path in plan.removal.changed)
    saved = (*saved_edits(install, plan), *saved_files(install, plan.removal).values())
    if renderer:
        result = result._replace(engine=renderer.used, engine_failures=tuple(renderer.failures))
    return result._replace(changes=tuple(changes), saved=saved)
