"""`list`: the fixes, and whether a Ray needs each. It works without Ray, for a named release."""

from __future__ import annotations

from raypatch.node.catalog.model import APPLIES, UNAFFECTED, UPSTREAM, USER
from raypatch.node.catalog.releases import as_spans, in_order
from raypatch.node.commands import options
from raypatch.node.commands.console import GREEN, Console
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.commands.reports import show_field
from raypatch.node.files.names import name_of
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.listing import APPLIED, DEFAULT_RELEASE, Listed, View, view


def define(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="a fix or group to show in detail")
    add_view_options(parser)
    parser.handled_by(_list, "raypatch list --patches ./fixes", "raypatch list progress-bars")


def add_view_options(parser: Parser) -> None:
    parser.add_argument(
        "--ray-version",
        metavar="V",
        help=f"for this release (default: the installed Ray, or {DEFAULT_RELEASE})",
    )
    options.add_selection(parser)


def view_of(arguments: Arguments, only: str | None = None) -> View:
    request = options.request_of(arguments)
    if only is not None:
        request = request._replace(only=(only,), with_=(), skip=())
    return view(request, find_interpreter(arguments.python), arguments.ray_version)


def _list(arguments: Arguments, console: Console) -> int:
    ray = view_of(arguments, arguments.name)
    listed = ray.listed()
    console.data({"ray": {"version": ray.release}, "fixes": list(map(_entry, listed))})
    console.say(f"Fixes for Ray {ray.release}")
    if arguments.name is not None:
        for each in listed:
            _show_detail(each, console)
        return 0
    table = [(each.fix.name, _groups(each), _state(each), _reason(each)) for each in listed]
    widths = [max(map(len, column)) for column in zip(*table)]
    for each, cells in zip(listed, table):
        line = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths))
        console.say(f"  {line.rstrip()}", GREEN * (each.state == APPLIED))
    if any(each.new for each in listed):
        console.say("New: the selection applied earlier now includes this fix. Apply it again.")
    return 0


def _groups(listed: Listed) -> str:
    fix = listed.fix
    default = [] if fix.optional else ["default"]
    return ",".join([*["yours"] * (fix.origin == USER), *default, *fix.groups]) or "-"


def _state(listed: Listed) -> str:
    is_declared = listed.resolved and listed.resolved.row.is_declared
    return listed.state + (" (declared)" if is_declared else " (new)" if listed.new else "")


def _reason(listed: Listed) -> str:
    pairs = listed.resolved.pairs if listed.resolved else ()
    deleted = ", ".join(name_of(pair.path) for pair in pairs if pair.result is None)
    return listed.fix.reason + (f" (deleted: {deleted})" if deleted else "")


def _entry(listed: Listed) -> dict[str, object]:
    fix, resolved = listed.fix, listed.resolved
    keys = ("name", "reason", "link", "optional", "groups", "advisories")
    return {
        **{key: getattr(fix, key) for key in keys},
        "origin": resolved.origin if resolved else fix.origin,
        "state": listed.state,
        "selected": listed.selected,
        "new": listed.new,
        "fits": bool(resolved),
        "upstream": bool(resolved and resolved.row.outcome == UPSTREAM),
        "declared": bool(resolved and resolved.row.is_declared),
        "files": [pair.path for pair in resolved.pairs] if resolved else [],
        "releases": _releases(listed),
    }


def _releases(listed: Listed) -> dict[str, list[str]]:
    rows = [row for row in listed.fix.rows if not row.is_outdated]
    return {
        outcome: in_order(r for row in rows if row.outcome == outcome for r in row.releases)
        for outcome in (APPLIES, UPSTREAM, UNAFFECTED)
    }


def _show_detail(listed: Listed, console: Console) -> None:
    fix = listed.fix
    console.say(f"\n{fix.name}: {_state(listed)}")
    for line in filter(None, [fix.reason, fix.link]):
        console.say(f"  {line}")
    show_field(console, "groups", [_groups(listed).replace(",", ", ")])
    show_field(console, "closes", fix.advisories)
    for outcome, releases in _releases(listed).items():
        show_field(console, outcome, as_spans(releases, fix.releases))
    show_field(console, "declared", [f"only for {', '.join(fix.only)}"] * bool(fix.only))
    show_field(
        console, "declared", [f"upstream from {fix.upstream_from}"] * bool(fix.upstream_from)
    )
    for pair in listed.resolved.pairs if listed.resolved else ():
        verb = "deleted" if pair.result is None else "adds" if pair.stock is None else "changes"
        show_field(console, verb, [name_of(pair.path)])
    show_field(console, "check", [fix.check] * bool(fix.check))
