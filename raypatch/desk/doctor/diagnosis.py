"""`doctor`: run the checks on Ray as it is, and work out the request that cures what they show."""

from __future__ import annotations

import shlex

from raypatch.desk.checks import run
from raypatch.desk.checks.run import DEFECT, ERROR, OK, Verdict
from raypatch.node.catalog.catalog import RECOMMENDED, Catalog
from raypatch.node.catalog.model import BUILTIN, USER, Fix
from raypatch.node.catalog.pins import Pin, read_pins
from raypatch.node.catalog.request import Request
from raypatch.node.catalog.selection import available, select
from raypatch.node.files.lock import locked
from raypatch.node.hints import command
from raypatch.node.target.kept_selection import applied_fixes
from raypatch.node.target.locate import Install
from raypatch.node.target.results import Check, Diagnosis
from raypatch.node.target.status import ray_of
from raypatch.node.target.survey import PATCHED, Survey

_MOST_NAMES = 4


def diagnose(
    install: Install, request: Request, progress: run.Progress = lambda done, total: None
) -> Diagnosis:
    catalog = available(request)
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        lost = {seen.path for seen in survey.files(()) if seen.state != PATCHED}
        in_place = {fix.name for fix in survey.state.fixes if lost.isdisjoint(fix.row.results)}
    applied, usual = applied_fixes(survey), catalog.usual
    if request.names or request.defaults:
        fixes = list(select(request, lambda: applied).fixes.values())
    else:
        fixes = [catalog.fixes.get(name) or applied[name] for name in sorted(usual.union(applied))]
    examined = {fix.name for fix in fixes}
    known_pins, tested_with = read_pins()
    pins = known_pins if usual <= examined and not request.no_builtin else []
    with run.Checker(install) as checker:
        scripts = [*fixes, *(pin.about for pin in pins)]
        verdicts = run.in_parallel(lambda fix: checker.run(fix, {}), scripts, progress)
    found = list(zip(fixes, verdicts))
    checks = tuple(Check(f.name, v.result, f.name in in_place, v.detail) for f, v in found)
    passing = [fix for fix, verdict in found if verdict.result == OK and fix.origin == USER]
    needed = [fix for fix, verdict in found if verdict.result == DEFECT]
    curing = [fix for fix in needed if _would_change(fix, survey, fix.name in in_place)]
    uncured = tuple(fix.name for fix in needed if fix not in curing)
    # A package that is newer than the fix is the likely cause.
    compat = {fix.name for fix in fixes if fix.origin == BUILTIN and "compat" in fix.groups}
    failing = {c.fix for c in checks if c.applied and (c.result == ERROR or c.fix in uncured)}
    return Diagnosis(
        ray_of(install, survey),
        checks,
        _cure(curing, examined, catalog, request, survey) if curing else "",
        uncured,
        tuple(map(_pin_check, pins, verdicts[len(fixes) :])),
        tested_with if compat & failing else (),
        tuple(sorted(usual - examined)),
        tuple(fix.name for fix in passing if not run.has_shown_defect(fix)),
    )


def _pin_check(pin: Pin, verdict: Verdict) -> Check:
    advice = f" If you use that, pin {shlex.join(pin.requirements)}."
    detail = verdict.detail + advice if verdict.result == DEFECT else verdict.detail
    return Check(pin.about.name, verdict.result, False, detail)


def _would_change(fix: Fix, survey: Survey, is_applied: bool) -> bool:
    """An applied fix may have a newer version, and one with no row may still be adapted."""
    resolved = fix.resolve(survey.release, survey.stock_hash)
    if resolved is None or resolved.is_declared_upstream:
        return not is_applied
    results = [old.row.results for old in survey.state.fixes if old.name == fix.name]
    return bool(resolved.pairs) and not (is_applied and resolved.row.results in results)


def _cure(
    curing: list[Fix], examined: set[str], catalog: Catalog, request: Request, survey: Survey
) -> str:
    applied = applied_fixes(survey)
    wanted = {*applied, *(fix.name for fix in curing)}
    known = {**applied, **catalog.fixes}
    found = {name: fix.resolve(survey.release, survey.stock_hash) for name, fix in known.items()}
    # A fix that this Ray does not need can be named at no cost, which keeps the line short.
    harmless = {name for name, resolved in found.items() if resolved and not resolved.pairs}
    defaults = {fix.name for fix in catalog.defaults}
    has_defaults = defaults <= wanted | harmless
    names = wanted - defaults if has_defaults else set(wanted)
    asked = (survey.state.request or Request()).names
    for group, members in sorted(catalog.groups.items(), key=lambda item: -len(item[1])):
        lacking = set(members) - wanted - harmless
        # Where many are needed, the group is shorter, and also cures what their defects hide.
        is_many = group == RECOMMENDED and len(names.intersection(members)) > _MOST_NAMES
        is_whole = is_many and all(found[name] and name in examined for name in lacking)
        is_as_asked = group in asked and not lacking and names.intersection(members)
        if group not in known and (is_whole or is_as_asked):
            names = {group, *names.difference(members)}
    cure = Request(request.patches, False, request.no_builtin)
    if names:
        listed = tuple(sorted(names))
        cure = cure._replace(with_=listed) if has_defaults else cure._replace(only=listed)
    elif survey.state.pinned or survey.tree.hook_bundle:
        cure = cure._replace(defaults=not request.no_builtin)
    # The folder of a fix that replaced a built-in one is not known, and the line would undo it.
    if replaced := [n for n in applied if applied[n].origin == USER and known[n].origin != USER]:
        cure = cure._replace(patches=(*cure.patches, f"FOLDER_OF_{replaced[0]}"))
    rows = [found[name] for name in wanted]
    adapt = ["--adapt"] if any(each is None or each.is_declared_upstream for each in rows) else []
    return command("apply", *cure.to_flags(), *adapt)
