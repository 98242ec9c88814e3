"""Carry out a plan on an install: render, write, and read back."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial

from raypatch.errors import RefusedError, describe, hint_for
from raypatch.node.catalog.model import Contents
from raypatch.node.change.contents import render_plan
from raypatch.node.change.folder_steps import saved_files
from raypatch.node.change.phases import PhaseBuilder, saved_edits
from raypatch.node.change.plan import Plan
from raypatch.node.change.result import result_of
from raypatch.node.change.stamping import Question, stamp_for
from raypatch.node.diffs.engines import Renderer
from raypatch.node.files.names import name_of
from raypatch.node.files.staging import scratch_folder
from raypatch.node.files.transaction import Phases, write_all
from raypatch.node.target.locate import Install
from raypatch.node.target.removed import backup_name
from raypatch.node.target.results import Result, Status
from raypatch.node.target.status import PARTIAL, status_of
from raypatch.node.target.survey import Survey


def rehearse(install: Install, survey: Survey, plan: Plan, engine: str, with_diff: bool) -> Result:
    with ExitStack() as stack:
        renderer = None
        with suppress(OSError):  # with no temporary folder the pairs are proven, but no engine runs
            renderer = Renderer(engine, stack.enter_context(scratch_folder()))
        contents = render_plan(plan, renderer, install.interpreter)
    result = result_of(plan, status_of(install, survey, plan.selection), survey)
    result = _result(install, result, plan, contents, renderer)
    return result._replace(diff=_diff(plan, contents)) if with_diff else result


def write(
    install: Install,
    survey: Survey,
    plan: Plan,
    engine: str,
    question: Question,
    hook: Phases,
    check_hook: Callable[[], None],
) -> Result:
    """The caller holds the lock. `hook` are the steps that renew or remove the import hook."""
    with scratch_folder(install.staging_folder) as scratch:
        renderer = Renderer(engine, scratch)
        contents = render_plan(plan, renderer, install.interpreter)
    phases: Phases = []
    if survey.state.files or not plan.is_done:
        changed_at = status_of(install, survey).changed_at if plan.is_done else 0.0
        stamp = stamp_for(survey, plan, contents, question)
        phases = PhaseBuilder(install, survey, plan, contents).phases(stamp, changed_at)
    owners = _owners(install, contents)
    try:
        # The hook goes first: should we die, it must be able to finish this change, not undo it.
        verify = partial(_read_back, install, plan, contents, check_hook)
        status = write_all([*hook, *phases], install.staging_folder, verify)
    except OSError as error:
        hint = f"{hint_for(error.errno)} `status` shows the state of Ray's files."
        raise RefusedError(f"Writing to Ray failed: {describe(error)}.", hint) from error
    assert status
    taken_over = (path for path, uid in _owners(install, owners).items() if uid != owners[path])
    result = _result(install, result_of(plan, status, survey), plan, contents, renderer)
    return result._replace(owner_changed=tuple(sorted(taken_over)))


def _diff(plan: Plan, contents: Contents) -> str:
    import difflib

    lines: list[bytes] = []
    for seen, _, _ in plan.targets:
        old, new = ((data or b"").splitlines(True) for data in (seen.content, contents[seen.path]))
        name = name_of(seen.path).encode()
        lines += difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name)
    return b"".join(lines).decode(errors="replace")


def _owners(install: Install, paths: Iterable[str]) -> dict[str, int]:
    files = {path: install.path(name_of(path)) for path in paths}
    return {path: os.lstat(file).st_uid for path, file in files.items() if os.path.lexists(file)}


def _read_back(
    install: Install, plan: Plan, contents: Contents, check_hook: Callable[[], None]
) -> Status:
    check_hook()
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
    fingerprint = plan.fingerprint(contents) if plan.fixes else None
    return result._replace(changes=tuple(changes), saved=saved, new_fingerprint=fingerprint)
