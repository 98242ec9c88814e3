"""The parser, and the options that several commands share."""

from __future__ import annotations

import argparse
from typing import Any, Callable, NoReturn

from raypatch.api import select_for, with_settings
from raypatch.errors import UsageError, shell_word
from raypatch.node.catalog.formats.folder import uncommitted
from raypatch.node.catalog.request import Request, Selection, make_request, patch_folders
from raypatch.node.commands.console import Console
from raypatch.node.diffs import ENGINES

Arguments = argparse.Namespace
Handler = Callable[[Arguments, Console], int]

_SELECT = ("patches", "defaults", "no_builtin", "only", "skip", "with_")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # With no width, argparse imports shutil to find one: a tenth of a run with nothing to do.
        super().__init__(prog, max_help_position=26, width=96)


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_Formatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.", f"See `{self.prog} --help`.")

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
    add = parser.add_argument_group(
        "selection (NAME is a fix or a group; repeat the flag or use commas for several)"
    ).add_argument
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME"}
    folders = {**several, "metavar": "DIR"}
    add("--patches", **folders, help="add the fixes in DIR; repeatable, or set RAYPATCH_PATCHES")
    add(
        "--defaults",
        action="store_true",
        help="select the default fixes, replacing an earlier choice",
    )
    add("--no-builtin", action="store_true", help="leave out the built-in fixes")
    add("--only", **several, help="select only these fixes")
    add("--skip", **several, help="leave out these fixes")
    add(
        "--with",
        dest="with_",
        **several,
        help="add these optional fixes, or a group such as recommended",
    )
    add_no_config(add)


def add_no_config(add: Callable[..., object]) -> None:
    add("--no-config", action="store_true", help="ignore [tool.raypatch] in pyproject.toml")


def add_engine(parser: Parser) -> None:
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        default="auto",
        help="use the system's patch program or the patch library (auto: the first that works)",
    )


def add_force(parser: Parser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a hand-edited file, after saving the edit"
    )


def add_no_trial(parser: Parser) -> None:
    parser.add_argument(
        "--no-trial", action="store_true", help="skip testing that Ray imports with your fixes"
    )


def add_check(parser: Parser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and exit 1 if anything would change"
    )


def selection_keywords(arguments: Arguments) -> dict[str, Any]:
    """For the API. The project's settings are in the arguments by now."""
    return {**{name: getattr(arguments, name) for name in _SELECT}, "no_config": True}


def add_settings(arguments: Arguments, console: Console) -> None:
    """Fill in the selection flags that were not given from the project's settings."""
    if "patches" not in arguments:
        return
    given = request_of(Arguments(**{**Request()._asdict(), **vars(arguments)}))
    request, path = with_settings(given, arguments.python, arguments.no_config)
    if path and ("only" in arguments or request.patches != given.patches):
        vars(arguments).update((k, v) for k, v in request._asdict().items() if k in arguments)
        named = {
            "patches": given.patches,
            "only": given.only,
            "skip": given.skip,
            "with": given.with_,
        }
        replaced = " and ".join(f"--{flag}" for flag, value in named.items() if value)
        but = f" ({replaced} replaces the setting of that name)" if replaced else ""
        console.note(f"raypatch: using the settings in {path}{but}")
        console.facts["config"] = path


def given_flags(arguments: Arguments) -> dict[str, str]:
    folders = patch_folders(getattr(arguments, "patches", ()))
    # To `audit` and `capture`, a wheel is not the Ray that the fixes are for.
    wheel = arguments.wheel if getattr(arguments, "works_on_wheel", False) else ""
    flags = {"--python": arguments.python, "--wheel": wheel, "--patches": "".join(folders[-1:])}
    return {flag: value for flag, value in flags.items() if value}


def selection_flags(arguments: Arguments) -> list[str]:
    flags = []
    for name in (*_SELECT, "no_config") if "only" in arguments else ():
        flag, value = "--" + name.rstrip("_").replace("_", "-"), getattr(arguments, name)
        flags += [flag] if value is True else [f"{flag} {shell_word(each)}" for each in value or ()]
    return flags


def request_of(arguments: Arguments) -> Request:
    return make_request(*(getattr(arguments, name) for name in _SELECT))


def selected(arguments: Arguments, console: Console) -> Selection:
    warn_of_uncommitted(arguments, console)
    return select_for(request_of(arguments), arguments.python)


def warn_of_uncommitted(arguments: Arguments, console: Console) -> None:
    for folder in patch_folders(arguments.patches):
        for name in uncommitted(folder):
            commit = f"raypatch commit {shell_word(name)} --patches {shell_word(folder)}"
            console.warn(f"edits to {name} have no effect until you run: {commit}")
