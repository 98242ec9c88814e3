"""`cure`: from a script that fails to the fix that causes or cures that, or to a backport."""

from __future__ import annotations

import shlex

from raypatch.cli import options
from raypatch.cli.console import GREEN, YELLOW, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field, show_lasting_edit
from raypatch.desk.cure.cure import DEFAULT_FOLDER, DEFAULT_SECONDS, Question, cure
from raypatch.errors import PatchError
from raypatch.node import operations
from raypatch.node.files.names import name_of
from raypatch.node.target.results import Cure

_EXIT_CODES = {
    "caused-by-fix": 0,
    "cured-by-fix": 0,
    "backported": 0,
    "located": PatchError.exit_code,
}
_PROVEN = """\
The command fails without this change and passes with it. Ray still imports, no name is undefined,
no call misfits, and the built-in checks of these files are no worse. It is proven only that far."""


def define(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION ...] SCRIPT.py | [OPTION ...] -- COMMAND ..."
    parser.add_argument("command", nargs="*", help="it exits 0 if the bug is absent, 125 to skip")
    parser.add_value("--name", "NAME", "the fix to write (default: after the script)", default="")
    parser.add_repeatable("--patches", "DIR", f"where to save it (default: {DEFAULT_FOLDER})")
    text = f"after this long a run counts as a hang (default: {DEFAULT_SECONDS:g})"
    parser.add_argument("--timeout", type=float, metavar="S", default=DEFAULT_SECONDS, help=text)
    parser.add_value("--from", "V", "a release that is known to pass", dest="passing", default="")
    text = "try no fixes, and go straight to other releases"
    parser.add_argument("--no-builtin", dest="only_releases", action="store_true", help=text)
    options.add_no_config(parser.add_argument)
    parser.handled_by(_cure, "raypatch cure bug.py", "raypatch cure -- pytest tests/test_etl.py")


def _cure(arguments: Arguments, console: Console) -> int:
    folder = (arguments.flags.folders or [DEFAULT_FOLDER])[-1]
    given = arguments.name, arguments.timeout, arguments.passing, not arguments.only_releases
    question = Question(arguments.command, folder, *given)
    found = cure(question, operations.find_ray(arguments.python), console.note)
    console.data(found.to_json())
    _show(found, console)
    return _EXIT_CODES.get(found.outcome, 1)


def _show(found: Cure, console: Console) -> None:
    if found.diff:
        console.say(found.diff.rstrip("\n"))
    colour = YELLOW if _EXIT_CODES.get(found.outcome, 1) else GREEN
    console.say(f"{found.outcome}, after {count(found.runs, 'run')}. {found.detail}", colour)
    show_field(console, "changed", [f"{d.name} in {name_of(d.path)}" for d in found.definitions])
    show_field(console, "pin", found.pins)
    if found.outcome == "backported":
        console.say(_PROVEN)
    if found.action:
        step = f"Finish the files in {found.work}, then run" if found.work else "Run"
        console.say(f"{step}:\n  {shlex.join(found.action)}")
    if found.outcome == "caused-by-fix":
        show_lasting_edit(console, [], found.fixes)
    elif found.outcome == "cured-by-fix":
        show_lasting_edit(console, found.fixes)
