"""Find the releases that some of a folder's fixes do not support, for `port --check`."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from raypatch.desk.checks.run import is_checked
from raypatch.desk.folder.overlaps import find_overlaps
from raypatch.desk.stock.rays import StockRays, is_number
from raypatch.errors import UnsupportedError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.coverage import recorded_releases, resolve_recorded, users_releases
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import BUILTIN, Fix, Resolved
from raypatch.node.catalog.releases import as_spans, in_order, is_dev_build
from raypatch.node.hints import command


def lost_release_warnings(
    fixes: Collection[Fix], folder: str, expected: Iterable[str] = ()
) -> list[str]:
    """A warning for each fix that lacks a release which another fix supports."""
    warnings = []
    wanted = in_order([*expected, *users_releases(fixes)])
    for name, releases in unsupported_releases(fixes, wanted).items():
        spans = spans_of(releases, fixes)
        has_dev = any(map(is_dev_build, releases))
        dev = "For a dev build, add --to with its wheel. " if has_dev else ""
        warnings.append(
            f"{name} is not known to support Ray {', '.join(spans)}, so `apply` may refuse there. "
            f"{dev}Run: {port_command(folder, name, spans)}"
        )
    return warnings


def problems_on_release(
    fixes: Collection[Fix], source: str, rays: StockRays
) -> tuple[str, dict[str, str]]:
    """The release, and each fix's problem on it. Ray is downloaded only if the rows cannot tell."""
    release, found = source, resolve_recorded(fixes, source) if is_number(source) else {}
    if not (found and all(found.values())):
        try:
            survey = rays.survey(source)
        except UnsupportedError:
            if not is_number(source):
                raise
        else:
            release = survey.release
            found = {fix.name: fix.resolve(release, survey.stock_hash) for fix in fixes}
    problems = {name: _problem(resolved) for name, resolved in found.items()}
    overlaps = find_overlaps(load(filter(None, found.values()), None), None)
    problems.update((name, error.message.rstrip(".")) for name, error in overlaps.items())
    return release, {name: problem for name, problem in problems.items() if problem}


def _problem(resolved: Resolved | None) -> str:
    if resolved is None:
        return "it has no record of this Ray's files"
    fix, row = resolved
    is_decided = fix.origin == BUILTIN or is_checked(fix, row) or row.is_declared
    is_unproven = fix.check and not is_decided
    return "its current check has not decided whether this Ray needs it" if is_unproven else ""


def port_command(folder: str, name: str, targets: Iterable[str]) -> str:
    """A dev build cannot be fetched by its number, so its wheel or its install must be named."""
    numbered = ",".join(target for target in targets if not is_dev_build(target))
    to = ["--to", numbered] if numbered else []
    return command("port", "--only", name, *to, "--patches", folder)


def spans_of(releases: Iterable[str], fixes: Iterable[Fix]) -> list[str]:
    return as_spans(releases, recorded_releases([*builtin().fixes.values(), *fixes]))


def unsupported_releases(fixes: Collection[Fix], releases: Iterable[str]) -> dict[str, list[str]]:
    """For each fix, those of the releases that it is not known to support."""
    found: dict[str, list[str]] = {}
    for release in releases:
        for name, resolved in resolve_recorded(fixes, release).items():
            if resolved is None:
                found.setdefault(name, []).append(release)
    return found
