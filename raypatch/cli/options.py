"""The parser, and the options that several commands share."""

from __future__ import annotations

import argparse
from typing import Any, Callable, NoReturn

from raypatch.cli.console import Console
from raypatch.errors import UsageError
from raypatch.node.catalog.flags import Flags, make_flags
from raypatch.node.catalog.formats.folder import uncommitted
from raypatch.node.diffs import ENGINES
from raypatch.node.hints import command
from raypatch.node.operations import with_settings

Arguments = argparse.Namespace
Handler = Callable[[Arguments, Console], int]


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=26, width=96)


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_Formatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")

    def add_switch(self, flag: str, text: str) -> None:
        self.add_argument(flag, action="store_true", help=text)

    def add_value(self, name: str, metavar: str, text: str, **settings: Any) -> None:
        self.add_argument(name, metavar=metavar, help=text, **settings)

    def add_repeatable(self, flag: str, metavar: str, text: str) -> None:
        self.add_argument(flag, action="append", default=[], metavar=metavar, help=text)

    def handled_by(self, handler: Handler, *examples: str, reports: bool = True) -> None:
        """Finish a command: its handler, its examples, and the options that all commands take."""
        self.set_defaults(handler=handler)
        self.epilog = "\n  ".join(["examples:" if len(examples) > 1 else "example:", *examples])
        add_general(self, reports=reports)

    def subcommand_adder(self) -> Callable[[str, str], Parser]:
        commands = self.add_subparsers(metavar="ACTION", required=True)
        return lambda name, summary: commands.add_parser(name, help=summary, description=summary)


def add_general(parser: Parser, *, reports: bool = True) -> None:
    """These have no defaults, so that they can come before the command or after it."""
    add = parser.add_argument_group("general", argument_default=argparse.SUPPRESS).add_argument
    add("--python", metavar="PATH", help="act on the Ray of this interpreter or venv")
    if reports:
        add("--json", action="store_true", help="print one JSON object")
    add("-q", "--quiet", action="store_true", help="print nothing unless it fails")
    add("-v", "--verbose", action="store_true", help="say more, and show tracebacks")


def add_selection(parser: Parser) -> None:
    title = "selection (NAME is a fix, a group or an advisory; repeat the flag or use commas)"
    add = parser.add_argument_group(title).add_argument
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME"}
    folders = {**several, "metavar": "DIR"}
    add("--patches", **folders, help="add the fixes in DIR; repeatable, or set RAYPATCH_PATCHES")
    add("--defaults", action="store_true", help="start again from the recommended fixes")
    add("--no-builtin", action="store_true", help="have none of the built-in fixes")
    add("--only", **several, help="have only these fixes")
    add("--skip", **several, help="take these fixes out")
    add("--with", dest="with_", **several, help="add these fixes")
    add_no_config(add)
    parser.set_defaults(heeds_selection=True)


def add_no_config(add: Callable[..., object]) -> None:
    add("--no-config", action="store_true", help="ignore [tool.raypatch] in pyproject.toml")


def add_stock_release(parser: Parser) -> None:
    parser.add_value("--ray-version", "V", "answer for this stock release, with no Ray installed")


def add_engine(parser: Parser) -> None:
    text = "use the system's patch program or the patch library (auto: the first that works)"
    parser.add_argument("--engine", choices=ENGINES, default="auto", help=text)


def add_force(parser: Parser) -> None:
    parser.add_switch("--force", "replace a hand-edited file, after saving the edit")


def add_no_trial(parser: Parser) -> None:
    parser.add_switch("--no-trial", "skip testing that Ray imports with your fixes")


def add_strictness(parser: Parser, strict: str, lenient: str) -> None:
    """`arguments.strict` is None if neither flag is given."""
    parser.add_argument("--strict", action="store_true", default=None, help=strict)
    parser.add_argument(
        "--no-strict", dest="strict", action="store_false", default=None, help=lenient
    )


def add_check(parser: Parser) -> None:
    parser.add_switch("--check", "write nothing, and exit 1 if anything would change")


def warn_of_uncommitted(flags: Flags, console: Console) -> None:
    for folder in flags.folders:
        for name in uncommitted(folder):
            commit = command("commit", name, "--patches", folder)
            console.warn(f"edits to {name} have no effect until you run: {commit}")


def add_flags(arguments: Arguments, console: Console) -> dict[str, object]:
    """Set `arguments.flags`, which hold the settings too. Gives what hints must repeat."""
    if "patches" not in arguments:
        return {}
    names = ("patches", "defaults", "no_builtin", "only", "skip", "with_")
    given = make_flags(**{name: value for name, value in vars(arguments).items() if name in names})
    flags = arguments.flags = with_settings(given, arguments.python, arguments.no_config)
    if flags.config and ("heeds_selection" in arguments or (flags.folders and not flags.patches)):
        console.preface = f"raypatch: using the settings in {flags.config}"
        console.facts["config"] = flags.config
    repeated: dict[str, object] = {"folder": flags.folders[-1]} if flags.folders else {}
    if "only" in arguments:
        repeated["selection"] = given.to_words() + (["--no-config"] if arguments.no_config else [])
    if "works_on_wheel" in arguments:  # to `audit` and `capture`, a wheel is not the fixes' Ray
        repeated["wheel"] = arguments.wheel
    return repeated
