"""`doctor`: run the checks, and show which defects this Ray has."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from raypatch.cli import options
from raypatch.cli.console import GREEN, RED, YELLOW, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_lasting_edit, show_ray
from raypatch.desk.checks.run import ABSENT, DEFECT, ERROR, OK, SKIPPED
from raypatch.desk.doctor.diagnosis import UNPROVEN, diagnose
from raypatch.node import operations
from raypatch.node.hints import command
from raypatch.node.target.results import Check

_COLOURS = {OK: "", ABSENT: "", DEFECT: RED, ERROR: RED, SKIPPED: YELLOW, UNPROVEN: YELLOW}


def define(parser: Parser) -> None:
    options.add_strictness(
        parser, "check the pins even if some fixes are left out", "exit 0 though a pin is needed"
    )
    options.add_selection(parser)
    parser.handled_by(_doctor, "raypatch doctor", "raypatch doctor --only progress-bars")


def _doctor(arguments: Arguments, console: Console) -> int:
    progress = partial(console.progress, "Checking", noun="check")
    found = diagnose(
        operations.find_ray(arguments.python), arguments.flags, progress, strict=arguments.strict
    )
    console.data(found.to_json())
    show_ray(found.ray, console)
    _show_checks(found.checks, console)
    if pins := [pin for pin in found.pins if console.verbose or pin.result in (DEFECT, ERROR)]:
        console.say("Clashes with other packages, for which there is a pin and no fix:")
        _show_checks(pins, console)
        console.say(f"  `{command('constraints')}` writes the pins for pip and uv.")
    results = [check.result for check in found.checks]
    results += [
        p.result for p in pins if p.result == ERROR or (found.strict and p.result == DEFECT)
    ]
    totals = [count(results.count(DEFECT), "defect"), count(results.count(ERROR), "error")]
    totals += [f"{results.count(result)} {result}" for result in (SKIPPED, OK)]
    totals += [f"{results.count(each)} {each}" for each in (ABSENT, UNPROVEN) if each in results]
    console.say(", ".join(totals) + ".", RED if {DEFECT, ERROR} & {*results} else GREEN)
    if names := ", ".join(found.unproven):
        console.warn(f"{names}: the check has never shown its defect, so a pass proves nothing.")
    if found.unexamined:
        console.say(f"The selection leaves out {count(len(found.unexamined), 'usual check')}.")
    if found.uncured:
        console.say(f"Applying will not cure what these show: {', '.join(found.uncured)}.")
    if found.tested_with:
        console.say("The compat fixes were proven with these packages. Pin any that is newer here:")
        console.say(f"  {' '.join(found.tested_with)}")
    if found.cure:
        what = "what can be cured" if found.uncured else "this"
        console.say(f"To cure {what}, run:\n  {found.cure}")
        defects = [check.fix for check in found.checks if check.result == DEFECT]
        show_lasting_edit(console, [name for name in defects if name in found.cure])
    return int(not found.healthy)


def _show_checks(checks: Sequence[Check], console: Console) -> None:
    width = max((len(check.fix) for check in checks), default=0)
    for check in sorted(checks, key=lambda check: list(_COLOURS).index(check.result)):
        detail = check.detail if check.result not in (OK, ABSENT) or console.verbose else ""
        remark = f"(applied) {detail}" if check.applied else detail
        line = f"  {check.result:<8} {check.fix:<{width}}  {remark}"
        console.say(line.rstrip(), _COLOURS[check.result])
