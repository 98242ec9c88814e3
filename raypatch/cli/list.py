"""`list`: the fixes, and whether a Ray needs each. It works without Ray, for a named release."""

from __future__ import annotations

import shlex

from raypatch.cli import options
from raypatch.cli.console import GREEN, Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field
from raypatch.node.catalog.model import APPLIES, UNAFFECTED, UPSTREAM, USER, Fix
from raypatch.node.catalog.pins import Pin, read_pins
from raypatch.node.catalog.releases import as_spans, in_order
from raypatch.node.files.names import name_of
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.listing import APPLIED, DEFAULT_RELEASE, NEEDED, Listed, View, view


def define(parser: Parser) -> None:
    parser.add_value("name", "NAME", "a fix, a group or a pin to show in detail", nargs="?")
    add_view_options(parser)
    parser.handled_by(_list, "raypatch list --patches ./fixes", "raypatch list progress-bars")


def add_view_options(parser: Parser) -> None:
    text = f"for this release (default: the installed Ray, or {DEFAULT_RELEASE})"
    parser.add_value("--ray-version", "V", text)
    options.add_selection(parser)


def view_of(arguments: Arguments, only: str | None = None) -> View:
    flags = arguments.flags
    if only is not None:
        flags = flags._replace(only=(only,), with_=(), skip=())
    return view(flags, find_interpreter(arguments.python), arguments.ray_version)


def _list(arguments: Arguments, console: Console) -> int:
    pins, name = read_pins().pins, arguments.name
    named = [pin for pin in pins if pin.about.name == name]
    ray = view_of(arguments, None if named else name)
    listed = [] if named else ray.listed()
    pins = [pin for pin in pins if pin.is_for(ray.release) and ray.flags.has_builtin]
    shown = named if name or ray.flags.only or ray.flags.skip else pins
    entries = [_entry(each, pins) for each in listed]
    console.data({"ray": {"version": ray.release}, "fixes": entries, "pins": [*map(_pin, shown)]})
    console.say(f"Fixes for Ray {ray.release}")
    if name is None:
        _show_table(listed, pins, console)
    else:
        for each in listed:
            _show_detail(each, pins, console)
    if shown:
        console.say("Pins, for clashes with other packages that no fix cures:")
    for pin in shown:
        console.say(f"  {pin.about.name}: {pin.about.reason}")
        show_field(console, "  pin", shlex.join(pin.requirements))
        show_field(console, "  on Ray", pin.releases)
        show_field(console, "  cured in", pin.cured_in or "")
    return 0


def _show_table(listed: list[Listed], pins: list[Pin], console: Console) -> None:
    others = [
        e for e in listed if _state(e, pins) in (UPSTREAM, UNAFFECTED) and e.fix.origin != USER
    ]
    listed = [each for each in listed if console.verbose or each not in others]
    table = [(e.fix.name, _groups(e), _state(e, pins), _cure(e), _reason(e, pins)) for e in listed]
    widths = [max(map(len, column)) for column in zip(*table)]
    for each, cells in zip(listed, table):
        line = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths))
        console.say(f"  {line.rstrip()}", GREEN if each.state == APPLIED else "")
    if needed := [each.fix for each in listed if each.state == NEEDED]:
        later = sum(bool(fix.cured_in) for fix in needed)
        console.say(
            f"Needed: {len(needed)}. Upgrading Ray also cures the {later} of them marked `until`."
        )
    if others and not console.verbose:
        console.say(f"Not needed by this Ray: {len(others)} more, which -v shows.")
    if any(each.new for each in listed):
        console.say("New: Ray's request now includes this fix, so a plain `apply` adds it.")


def _groups(listed: Listed) -> str:
    yours = ["yours"] if listed.fix.origin == USER else []
    return ",".join([*yours, *listed.fix.groups]) or "-"


def _state(listed: Listed, pins: list[Pin]) -> str:
    if _hidden_by(listed, pins):
        return "hidden"
    is_declared = listed.resolved and listed.resolved.row.is_declared
    return listed.state + (" (declared)" if is_declared else " (new)" if listed.new else "")


def _cure(listed: Listed) -> str:
    return f"until {listed.fix.cured_in}" if listed.pairs and listed.fix.cured_in else ""


def _hidden_by(listed: Listed, pins: list[Pin]) -> list[str]:
    hiding = [pin for pin in pins if listed.fix.name in pin.hides and listed.state == UPSTREAM]
    return [requirement for pin in hiding for requirement in pin.requirements]


def _reason(listed: Listed, pins: list[Pin]) -> str:
    if deleted := ", ".join(name_of(pair.path) for pair in listed.pairs if pair.result is None):
        return f"{listed.fix.reason} (deleted: {deleted})"
    if limit := " ".join(_hidden_by(listed, pins)):
        return f"{listed.fix.reason} (not cured: only Ray's own limit {limit} hides the defect)"
    return listed.fix.reason


def _entry(listed: Listed, pins: list[Pin]) -> dict[str, object]:
    fix, resolved = listed.fix, listed.resolved
    return {
        **_described(fix),
        **{
            key: getattr(fix, key)
            for key in ("optional", "groups", "advisories", "needs", "switch", "patch_on")
        },
        **{key: getattr(listed, key) for key in ("state", "selected", "new")},
        "origin": resolved.origin if resolved else fix.origin,
        "declared": bool(resolved and resolved.row.is_declared),
        "hidden_by": _hidden_by(listed, pins),
        "cured_in": fix.cured_in,
        "requires": fix.required_on(listed.release),
        "removes": fix.removes,
        "files": [pair.path for pair in listed.pairs],
        "releases": _releases(listed),
    }


def _pin(pin: Pin) -> dict[str, object]:
    own = {key: getattr(pin, key) for key in ("requirements", "releases", "cured_in")}
    return {**_described(pin.about), **own}


def _described(fix: Fix) -> dict[str, object]:
    plain = {key: getattr(fix, key) for key in ("name", "reason", "threads")}
    symptoms = [each._asdict() for each in fix.symptoms]
    return {**plain, "caveats": fix.cautions, "link": fix.address, "symptoms": symptoms}


def _releases(listed: Listed) -> dict[str, list[str]]:
    rows = [row for row in listed.fix.rows if not row.is_outdated]
    return {
        outcome: in_order(r for row in rows if row.outcome == outcome for r in row.releases)
        for outcome in (APPLIES, UPSTREAM, UNAFFECTED)
    }


def _show_detail(listed: Listed, pins: list[Pin], console: Console) -> None:
    fix = listed.fix
    console.say(f"\n{fix.name}: {_state(listed, pins)}")
    for line in filter(None, [_reason(listed, pins), fix.address]):
        console.say(f"  {line}")
    show_field(console, "groups", _groups(listed).replace(",", ", "))
    show_field(console, "closes", fix.advisories)
    show_field(console, "needs", fix.needs)
    show_field(console, "switch", fix.switch)
    for outcome, releases in _releases(listed).items():
        show_field(console, outcome, as_spans(releases, fix.releases))
    show_field(console, "cured in", fix.cured_in or "")
    if fix.only:
        show_field(console, "declared", f"only for {', '.join(fix.only)}")
    if fix.upstream_from:
        show_field(console, "declared", f"upstream from {fix.upstream_from}")
    for symptom in fix.symptoms:
        show_field(console, "symptom", symptom.text)
    for caveat in fix.cautions:
        show_field(console, "caveat", caveat)
    for pair in listed.pairs:
        verb = "deleted" if pair.result is None else "adds" if pair.stock is None else "changes"
        show_field(console, verb, name_of(pair.path))
    show_field(console, "removes", [f"{name_of(path)}/" for path in fix.removes])
    show_field(console, "requires", fix.required_on(listed.release))
    show_field(console, "check", fix.check)
