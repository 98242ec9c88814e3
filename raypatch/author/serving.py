"""Find the releases that some of a folder's fixes do not support, for `port --check`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from raypatch.author.saving import port_command, spans_of
from raypatch.author.stock import StockRays, is_number
from raypatch.catalog.coverage import resolve_recorded, unserved, users_releases
from raypatch.catalog.loading import load
from raypatch.catalog.model import BUILTIN, Fix, Resolved, pairs_by_path
from raypatch.catalog.pairs import combined_edits
from raypatch.catalog.releases import in_order, is_dev_build
from raypatch.diagnose.checks import is_checked
from raypatch.errors import PatchError, UnsupportedError


def lost_release_warnings(
    fixes: Collection[Fix], folder: str, expected: Iterable[str] = ()
) -> list[str]:
    """A warning for each fix that lacks a release which another fix supports."""
    warnings = []
    for name, releases in unserved(fixes, in_order([*expected, *users_releases(fixes)])).items():
        spans = spans_of(releases, fixes)
        warnings.append(
            f"{name} is not known to support Ray {', '.join(spans)}, so `apply` may refuse there. "
            + "For a dev build, add --to with its wheel. " * any(map(is_dev_build, releases))
            + f"Run: {port_command(folder, name, spans)}"
        )
    return warnings


def check_release(
    fixes: Collection[Fix], source: str, rays: StockRays
) -> tuple[str, dict[str, str]]:
    """The release, and each fix's problem on it. Ray is downloaded only if the rows cannot tell."""
    release, found = source, resolve_recorded(fixes, source) if is_number(source) else {}
    if not (found and all(found.values())):
        with suppress(*[UnsupportedError] * is_number(source)):
            survey = rays.survey(source)
            release = survey.release
            found = {fix.name: fix.resolve(release, survey.stock_hash) for fix in fixes}
    problems = {name: _problem(resolved) for name, resolved in found.items()}
    problems.update(_overlaps(filter(None, found.values())))
    return release, {name: problem for name, problem in problems.items() if problem}


def _problem(resolved: Resolved | None) -> str:
    if resolved is None:
        return "it has no record of this Ray's files"
    fix, row = resolved
    is_unproven = (
        fix.check and fix.origin != BUILTIN and not (is_checked(fix, row) or row.is_declared)
    )
    return "its current check has not decided whether this Ray needs it" if is_unproven else ""


def _overlaps(fixes: Iterable[Resolved]) -> Mapping[str, str]:
    problems = {}
    ordered = sorted(fixes, key=lambda fix: fix.origin != BUILTIN)
    for pairs in pairs_by_path(load(ordered, None)).values():
        try:
            combined_edits(pairs)
        except PatchError as error:
            problems[list(pairs)[-1]] = error.message.rstrip(".")
    return problems
