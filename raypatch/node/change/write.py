"""Carry out a plan on an install: render, write, and read back."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from raypatch.errors import RefusedError, cure_for, describe
from raypatch.node import IN_BUNDLE
from raypatch.node.catalog.catalog import SECURITY, shipped
from raypatch.node.catalog.model import Contents, Fix
from raypatch.node.change.contents import render_plan
from raypatch.node.change.phases import phases_for, saved_edits
from raypatch.node.change.plan import Plan
from raypatch.node.diffs.engines import Renderer
from raypatch.node.files.names import name_of
from raypatch.node.files.staging import scratch_folder
from raypatch.node.files.transaction import write_all
from raypatch.node.target.locate import Install
from raypatch.node.target.results import Result, Status
from raypatch.node.target.status import status_of
from raypatch.node.target.survey import Survey


def rehearse(install: Install, survey: Survey, plan: Plan, engine: str) -> Result:
    with ExitStack() as stack:
        renderer = None
        with suppress(OSError):  # with no temporary folder the pairs are proven, but no engine runs
            renderer = Renderer(engine, stack.enter_context(scratch_folder()))
        contents = render_plan(plan, renderer, install.interpreter)
    return _result(install, plan, status_of(install, survey, plan.selection), contents, renderer)


def write(install: Install, survey: Survey, plan: Plan, engine: str) -> Result:
    """The caller holds the lock."""
    with scratch_folder(install.staging_folder) as scratch:
        renderer = Renderer(engine, scratch)
        contents = render_plan(plan, renderer, install.interpreter)
    phases = phases_for(install, survey, plan, contents)
    left_open = _left_open(survey, plan) if plan.selection.fixes else ()
    owners = _owners(install, contents)
    statuses = []

    def verify() -> None:
        statuses.append(_read_back(install, plan, contents))

    try:
        write_all(phases, install.staging_folder, verify)
    except OSError as error:
        raise RefusedError(
            f"Writing to Ray failed: {describe(error)}.",
            f"{cure_for(error.errno)} `status` shows the state of Ray's files.",
        ) from error
    result = _result(install, plan, statuses[0], contents, renderer)
    taken_over = (path for path, uid in _owners(install, owners).items() if uid != owners[path])
    return result._replace(left_open=left_open, owner_changed=tuple(sorted(taken_over)))


def _owners(install: Install, paths: Iterable[str]) -> dict[str, int]:
    files = {path: install.path(name_of(path)) for path in paths}
    return {path: os.lstat(file).st_uid for path, file in files.items() if os.path.lexists(file)}


def _left_open(survey: Survey, plan: Plan) -> tuple[str, ...]:
    closed = {name for each in plan.fixes for name in each.fix.advisories}
    others = [fix for fix in _security_fixes() if not closed.issuperset(fix.advisories)]
    found = (fix.resolve(survey.release, survey.stock_hash) for fix in others)
    return tuple(
        name
        for each in found
        if each and each.pairs
        for name in each.fix.advisories
        if name not in closed
    )


def _security_fixes() -> list[Fix]:
    if IN_BUNDLE:  # its list of advisories also has the security fixes that were not selected
        from raypatch.node.catalog.advisories import read_advisories

        return read_advisories().security_fixes
    return [fix for fix in shipped().fixes.values() if SECURITY in fix.groups]


def _read_back(install: Install, plan: Plan, contents: Contents) -> Status:
    survey = Survey(install)
    for target in plan.targets:
        seen, name = survey.file(target.seen.path), ""
        if seen.content != contents[seen.path]:
            name = name_of(seen.path)
        elif target.backup_hash and seen.backup_hash != target.backup_hash:
            name = survey.backup_name(seen.path)
        if name:
            raise RefusedError(
                f"{name} does not hold what was just written, so the change was undone.",
                "Check the disk, and that nothing else is installing Ray. Then run this again.",
            )
    return status_of(install, survey, plan.selection)


def _result(
    install: Install, plan: Plan, status: Status, contents: Contents, renderer: Renderer | None
) -> Result:
    return plan.result(status)._replace(
        changes=tuple(
            seen.path for seen, _, _ in plan.targets if contents[seen.path] != seen.content
        ),
        saved=tuple(saved_edits(install, plan)),
        engine=renderer.used if renderer else None,
        engine_failures=tuple(renderer.failures) if renderer else (),
    )
