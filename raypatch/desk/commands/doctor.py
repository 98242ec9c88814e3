"""`doctor`: run the checks, and show which defects this Ray has."""

from __future__ import annotations

from raypatch import api
from raypatch.desk.checks.run import DEFECT, ERROR, OK, SKIPPED
from raypatch.node.commands import options
from raypatch.node.commands.console import GREEN, RED, YELLOW, Console, count
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.target.findings import Diagnosis

_COLOURS = {OK: "", DEFECT: RED, ERROR: RED, SKIPPED: YELLOW}


def define(parser: Parser) -> None:
    options.add_selection(parser)
    parser.handled_by(_doctor, "raypatch doctor", "raypatch doctor --only progress-bars")


def _doctor(arguments: Arguments, console: Console) -> int:
    found = api.doctor(**options.selection_keywords(arguments), python=arguments.python)
    console.data(found.to_json())
    console.say(f"Ray {found.ray.version} at {found.ray.path}")
    width = max((len(check.fix) for check in found.checks), default=0)
    for check in sorted(found.checks, key=lambda check: list(_COLOURS).index(check.result)):
        detail = check.detail if check.result != OK or console.verbose else ""
        remark = " ".join(filter(None, ["(applied)" * check.applied, detail]))
        line = f"  {check.result:<8} {check.fix:<{width}}  {remark}"
        console.say(line.rstrip(), _COLOURS[check.result])
    results = [check.result for check in found.checks]
    totals = [count(results.count(DEFECT), "defect"), count(results.count(ERROR), "error")]
    totals += [f"{results.count(result)} {result}" for result in (SKIPPED, OK)]
    console.say(", ".join(totals) + ".", GREEN if found.healthy else RED)
    _say_pins(found, console)
    if found.uncured:
        console.say(f"Applying will not cure what these show: {', '.join(found.uncured)}.")
    if found.tested_with:
        console.say("The compat fixes were proven with these packages. Pin any that is newer here:")
        console.say(f"  {' '.join(found.tested_with)}")
    if found.cure:
        console.say(
            "To cure what can be cured, and keep what is applied, run:"
            if found.uncured
            else "To cure this, and keep what is applied, run:"
        )
        console.say(f"  {found.cure}")
    return int(not found.healthy)


def _say_pins(found: Diagnosis, console: Console) -> None:
    shown = [pin for pin in found.pins if console.verbose or pin.result in (DEFECT, ERROR)]
    if shown:
        console.say("Clashes with other packages, which only a pin cures:")
    width = max((len(pin.fix) for pin in shown), default=0)
    for pin in shown:
        console.say(f"  {pin.result:<8} {pin.fix:<{width}}  {pin.detail}".rstrip(), YELLOW)
