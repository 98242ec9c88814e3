"""`doctor`: run the checks on Ray as it is, and work out the request that cures what they show."""

from __future__ import annotations

from raypatch.desk.checks.run import DEFECT, ERROR, run_check
from raypatch.errors import shell_word
from raypatch.node.catalog.catalog import RECOMMENDED, Catalog
from raypatch.node.catalog.model import BUILTIN, USER, Fix
from raypatch.node.catalog.pins import clashes, tested_versions
from raypatch.node.catalog.request import Request
from raypatch.node.catalog.selection import available, select
from raypatch.node.files.lock import locked
from raypatch.node.sandbox.script import side_by_side
from raypatch.node.target.findings import Check, Diagnosis
from raypatch.node.target.kept_selection import applied_fixes
from raypatch.node.target.locate import Install
from raypatch.node.target.status import ray_of
from raypatch.node.target.survey import PATCHED, Survey

_MOST_NAMES = 4


def diagnose(install: Install, request: Request, python: str | None) -> Diagnosis:
    """`python` is what the caller gave for --python, which the cure must repeat."""
    catalog = available(request)
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        in_place = {
            resolved.name
            for resolved in survey.state.fixes
            if all(survey.file(pair.path).state == PATCHED for pair in resolved.pairs)
        }
    applied = applied_fixes(survey)
    if any(request):
        fixes = list(select(request, lambda: applied).fixes.values())
    else:
        usual = {fix.name for fix in catalog.defaults}.union(catalog.groups.get(RECOMMENDED, ()))
        known = {**applied, **catalog.fixes}
        fixes = [known[name] for name in sorted(usual.union(applied))]
    scripts = fixes if any(request) else [*fixes, *clashes()]
    verdicts = side_by_side(lambda fix: run_check(install, fix, {}), scripts)
    checks = tuple(
        Check(fix.name, verdict.result, fix.name in in_place, verdict.detail)
        for fix, verdict in zip(fixes, verdicts)
    )
    pins = tuple(
        Check(clash.name, verdict.result, False, verdict.detail)
        for clash, verdict in [*zip(scripts, verdicts)][len(fixes) :]
    )
    needed = [fix for fix, check in zip(fixes, checks) if check.result == DEFECT]
    curing = [fix for fix in needed if _would_change(fix, survey, fix.name in in_place)]
    words = _cure(curing, {fix.name for fix in fixes}, catalog, request, survey) if curing else []
    words += ["--python", python] if words and python else []
    uncured = tuple(fix.name for fix in needed if fix not in curing)
    # A package that is newer than the fix is the likely cause.
    compat_fails = any(
        check.applied and (check.result == ERROR or fix.name in uncured)
        for fix, check in zip(fixes, checks)
        if fix.origin == BUILTIN and "compat" in fix.groups
    )
    cure = " ".join(map(shell_word, words))
    tested_with = tested_versions() if compat_fails else ()
    return Diagnosis(ray_of(install, survey), checks, cure, uncured, pins, tested_with)


def _would_change(fix: Fix, survey: Survey, is_applied: bool) -> bool:
    """An applied fix may have a newer version, and one with no row may still be adapted."""
    resolved = fix.resolve(survey.release, survey.stock_hash)
    if resolved is None or resolved.is_said_upstream:
        return not is_applied
    results = [old.row.results for old in survey.state.fixes if old.name == fix.name]
    return bool(resolved.pairs) and not (is_applied and resolved.row.results in results)


def _cure(
    curing: list[Fix],
    examined: set[str],
    catalog: Catalog,
    request: Request,
    survey: Survey,
) -> list[str]:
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
        if group not in known and (
            is_whole or (group in asked and not lacking and names & {*members})
        ):
            names = {group, *names.difference(members)}
    words = ["raypatch", "apply", *["--no-builtin"] * request.no_builtin]
    words += [word for folder in request.patches for word in ("--patches", folder)]
    if names:
        words += ["--with" if has_defaults else "--only", ",".join(sorted(names))]
    elif survey.state.pinned or survey.tree.hook_bundle:
        words += ["--defaults"] * (not request.no_builtin)
    # The folder of a fix that replaced a built-in one is not known, and the line would undo it.
    replaced = [n for n in applied if applied[n].origin == USER and known[n].origin != USER]
    words += ["--patches", "FOLDER_OF_" + replaced[0]] if replaced else []
    rows = [found[name] for name in wanted]
    return words + ["--adapt"] * any(each is None or each.is_said_upstream for each in rows)
