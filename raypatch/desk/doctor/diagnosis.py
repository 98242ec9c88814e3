"""`doctor`: run the checks on Ray as it is, and work out the request that cures what they show."""

from __future__ import annotations

import shlex

from raypatch.desk.checks import run
from raypatch.desk.checks.run import DEFECT, ERROR, OK, Verdict
from raypatch.node.catalog.model import BUILTIN, USER
from raypatch.node.catalog.pins import Pin, read_pins
from raypatch.node.catalog.request import Request
from raypatch.node.catalog.selection import available, select
from raypatch.node.files.lock import locked
from raypatch.node.target.cure import cure_command, fixes_in_place, would_change
from raypatch.node.target.kept_selection import applied_fixes
from raypatch.node.target.listing import View
from raypatch.node.target.locate import Install
from raypatch.node.target.results import Check, Diagnosis
from raypatch.node.target.status import ray_of
from raypatch.node.target.survey import Survey


def diagnose(
    install: Install,
    request: Request,
    progress: run.Progress = lambda done, total: None,
    *,
    strict: bool = False,
) -> Diagnosis:
    catalog = available(request)
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        in_place = fixes_in_place(survey)
    applied, usual = applied_fixes(survey), catalog.usual
    if request.names or request.defaults:
        fixes = list(select(request, lambda: applied).fixes.values())
    else:
        fixes = [catalog.fixes.get(name) or applied[name] for name in sorted(usual.union(applied))]
    examined = {fix.name for fix in fixes}
    known_pins, tested_with = read_pins()
    pins = known_pins if strict or (usual <= examined and not request.no_builtin) else []
    with run.Checker(install) as checker:
        scripts = [*fixes, *(pin.about for pin in pins)]
        verdicts = run.in_parallel(lambda fix: checker.run(fix, {}), scripts, progress)
    found = list(zip(fixes, verdicts))
    checks = tuple(Check(f.name, v.result, f.name in in_place, v.detail) for f, v in found)
    passing = [fix for fix, verdict in found if verdict.result == OK and fix.origin == USER]
    needed = [fix for fix, verdict in found if verdict.result == DEFECT]
    curing = [fix for fix in needed if would_change(fix, survey, fix.name in in_place)]
    uncured = tuple(fix.name for fix in needed if fix not in curing)
    # A package that is newer than the fix is the likely cause.
    compat = {fix.name for fix in fixes if fix.origin == BUILTIN and "compat" in fix.groups}
    failing = {c.fix for c in checks if c.applied and (c.result == ERROR or c.fix in uncured)}
    return Diagnosis(
        ray_of(install, survey),
        checks,
        cure_command(View(request, survey.release, survey), curing, examined) if curing else "",
        uncured,
        tuple(map(_pin_check, pins, verdicts[len(fixes) :])),
        tested_with if compat & failing else (),
        tuple(sorted(usual - examined)),
        tuple(fix.name for fix in passing if not run.has_shown_defect(fix)),
        strict,
    )


def _pin_check(pin: Pin, verdict: Verdict) -> Check:
    advice = f" If you use that, pin {shlex.join(pin.requirements)}."
    detail = verdict.detail + advice if verdict.result == DEFECT else verdict.detail
    return Check(pin.about.name, verdict.result, False, detail)
