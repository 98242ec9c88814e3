"""What `bundle` and `package` share: the fixes and the releases to carry, and their report."""

from __future__ import annotations

from typing import NamedTuple

from raypatch.cli import options
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field
from raypatch.desk.port.coverage import lost_release_warnings, spans_of
from raypatch.desk.ship.bundle import served_releases
from raypatch.node.catalog.request import Selection
from raypatch.node.catalog.selection import select


class Cargo(NamedTuple):
    selection: Selection
    releases: list[str]
    only_for: list[str]
    """The same, if the user named them."""
    warnings: list[str]


def add_cargo(parser: Parser) -> None:
    text = "keep only this release, or a range A..B; repeatable (default: all)"
    parser.add_repeatable("--ray-version", "V", text)
    options.add_selection(parser)


def cargo_of(arguments: Arguments, console: Console) -> Cargo:
    flags, spans = arguments.flags, arguments.ray_version
    options.warn_of_uncommitted(flags, console)
    selection = select(flags)
    releases, warnings = served_releases(selection, spans), []
    if flags.folders and not spans:
        warnings = lost_release_warnings(selection.fixes.values(), flags.folders[-1])
    return Cargo(selection, releases, releases if spans else [], warnings)


def show_cargo(cargo: Cargo, facts: dict[str, object], console: Console) -> None:
    fixes, warnings = cargo.selection.fixes, cargo.warnings
    console.data({**facts, "fixes": [*fixes], "releases": cargo.releases, "warnings": warnings})
    show_field(console, "fixes", [*fixes])
    show_field(console, "for Ray", spans_of(cargo.releases, fixes.values()))
    console.warn(*warnings)
