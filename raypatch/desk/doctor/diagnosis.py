"""`doctor`: run the checks on Ray as it is, and work out the command that cures what they show."""

from __future__ import annotations

import shlex

from raypatch.desk.checks import run
from raypatch.desk.checks.run import DEFECT, ERROR, OK, SKIPPED, Verdict
from raypatch.errors import UnsupportedError
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.model import BUILTIN, USER, Fix
from raypatch.node.catalog.pins import Pin, read_pins
from raypatch.node.catalog.selection import available
from raypatch.node.files.lock import locked
from raypatch.node.target.advice import cure_command, would_change
from raypatch.node.target.held_request import applied_fixes, selection_for
from raypatch.node.target.listing import View
from raypatch.node.target.locate import Install
from raypatch.node.target.packages import find_packages, missing_packages
from raypatch.node.target.results import Check, Diagnosis
from raypatch.node.target.status import fixes_in_place, ray_of
from raypatch.node.target.survey import Survey

UNPROVEN = "unproven"


def diagnose(
    install: Install,
    flags: Flags,
    progress: run.Progress = lambda done, total: None,
    *,
    strict: bool | None = None,
) -> Diagnosis:
    """With `strict` None, the pins count, but are checked only if no usual check is left out."""
    catalog = available(flags)
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        in_place = fixes_in_place(survey)
    if missing := missing_packages(install, survey.state.fixes):
        raise UnsupportedError(
            f"Ray needs packages that are not installed beside it: {', '.join(missing)}.",
            f"Install them: {install.install_command(*missing)}",
        )
    layers = filter(None, [flags, flags.settings])
    applied, usual = applied_fixes(survey), catalog.usual
    if any(each.only or each.skip or each.with_ or each.defaults for each in layers):
        chosen = selection_for(flags, survey).fixes
        fixes = list(chosen.values())
    else:
        fixes = [catalog.fixes.get(name) or applied[name] for name in sorted(usual.union(applied))]
    examined = {fix.name for fix in fixes}
    known_pins, tested_with = read_pins()
    pins = known_pins if strict or (usual <= examined and flags.has_builtin) else []
    libraries = find_packages(install, {n for fix in fixes for n in fix.check_needs.stands_in_for})
    with run.Checker(install) as checker:

        def check(fix: Fix) -> Verdict:
            if fix.check_needs.starts_cluster and fix.name not in (*flags.only, *flags.with_):
                return Verdict(SKIPPED, f"It may start a cluster. To run it: --only {fix.name}")
            wanted = fix.check_needs.stands_in_for
            if wanted and not any(libraries[each] for each in wanted):
                return Verdict(SKIPPED, f"It matters only with {' or '.join(wanted)} installed.")
            return checker.run(fix, {})

        verdicts = run.in_parallel(check, [*fixes, *(pin.about for pin in pins)], progress)
    found = list(zip(fixes, verdicts))
    checks = tuple(Check(f.name, _result(f, v), f.name in in_place, v.detail) for f, v in found)
    needed = [fix for fix, verdict in found if verdict.result == DEFECT]
    curing = [fix for fix in needed if would_change(fix, survey, fix.name in in_place)]
    uncured = tuple(fix.name for fix in needed if fix not in curing)
    # A package that is newer than the fix is the likely cause.
    compat = {fix.name for fix in fixes if fix.origin == BUILTIN and "compat" in fix.groups}
    failing = {c.fix for c in checks if c.applied and (c.result == ERROR or c.fix in uncured)}
    return Diagnosis(
        ray_of(install, survey),
        checks,
        cure_command(View(flags, survey.release, survey), curing) if curing else "",
        uncured,
        tuple(map(_pin_check, pins, verdicts[len(fixes) :])),
        tested_with if compat & failing else (),
        tuple(sorted(usual - examined)),
        tuple(each.fix for each in checks if each.result == UNPROVEN),
        strict is not False,
    )


def _result(fix: Fix, verdict: Verdict) -> str:
    passes = verdict.result == OK and fix.origin == USER
    return UNPROVEN if passes and not run.has_shown_defect(fix) else verdict.result


def _pin_check(pin: Pin, verdict: Verdict) -> Check:
    advice = f" If you use that, pin {shlex.join(pin.requirements)}."
    detail = verdict.detail + advice if verdict.result == DEFECT else verdict.detail
    return Check(pin.about.name, verdict.result, False, detail)
