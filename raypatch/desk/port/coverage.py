"""Find the releases that some of a folder's fixes do not support, for `port --check`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from raypatch.desk.checks.run import is_checked
from raypatch.desk.stock.rays import StockRays, is_number
from raypatch.errors import PatchError, UnsupportedError, shell_word
from raypatch.node.catalog.coverage import (
    recorded_releases,
    resolve_recorded,
    unserved,
    users_releases,
)
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import BUILTIN, Fix, Resolved, pairs_by_path
from raypatch.node.catalog.pairs import combined_edits
from raypatch.node.catalog.releases import as_spans, in_order, is_dev_build
from raypatch.node.catalog.selection import builtin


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


def port_command(folder: str, name: str, targets: Iterable[str]) -> str:
    """A dev build cannot be fetched by its number, so its wheel or its install must be named."""
    numbered = ",".join(target for target in targets if not is_dev_build(target))
    to = f" --to {numbered}" if numbered else ""
    return f"raypatch port --only {name}{to} --patches {shell_word(folder)}"


def spans_of(releases: Iterable[str], fixes: Iterable[Fix]) -> list[str]:
    return as_spans(releases, recorded_releases([*builtin().fixes.values(), *fixes]))
