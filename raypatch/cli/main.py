"""The entry point: find the command, run it, and turn any error into a message and a code."""

from __future__ import annotations

import argparse
import gc
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from raypatch import __version__
from raypatch.cli.console import Console
from raypatch.cli.options import (
    Arguments,
    Parser,
    add_general,
    add_settings,
    given_flags,
    selection_flags,
)
from raypatch.errors import RaypatchError, RefusedError, refusals, shell_word

_TASKS = {
    "see what is wrong with this Ray": {
        "doctor": ("doctor", "run the checks, and show which defects this Ray has"),
        "audit": ("audit", "show which of Ray's published vulnerabilities are open"),
        "status": ("local", "say which fixes are applied"),
        "verify": (
            "verify",
            "hash the whole install, and list the files that were changed by hand",
        ),
        "list": ("listing", "show the fixes, and whether this Ray needs each one"),
        "diff": ("listing", "print the fixes as one unified diff"),
    },
    "fix it": {
        "apply": ("local", "apply the selected fixes, and remove any others"),
        "exec": ("local", "apply, then run a command such as `ray start`"),
        "revert": ("local", "remove the fixes, and restore Ray's original files byte for byte"),
    },
    "get the fixes onto other machines": {
        "bundle": ("shipping", "write one offline file that applies the fixes"),
        "wheel": ("shipping", "write a Ray wheel with the fixes in it"),
        "hook": ("shipping", "reapply the fixes on `import ray` after a reinstall"),
        "cluster": ("cluster", "check or patch every node of a running cluster"),
    },
    "make a fix of your own": {
        "import": ("importing", "make a fix from a diff, such as a Ray pull request"),
        "capture": ("authoring", "make a fix of the hand edits in the installed Ray"),
        "edit": ("authoring", "start or amend a fix, by editing copies of Ray's files"),
        "commit": ("authoring", "save the edited copies as a fix"),
    },
    "maintain a folder of fixes": {
        "port": ("porting", "make fixes work on other releases of Ray"),
        "declare": ("porting", "limit a fix to some releases, or record which one has it upstream"),
        "drop": ("porting", "remove a fix or a release from your folder"),
        "refresh": ("authoring", "rewrite .patch files and hashes after a hand edit or a merge"),
    },
}
"""Each command's module and summary, by the task that it is for."""
_COMMANDS = {name: entry for commands in _TASKS.values() for name, entry in commands.items()}
_IN_A_BUNDLE = ("audit", "status", "verify", "list", "diff", "apply", "exec", "revert")
_INTERNAL_COMMANDS = {"serve": ("serving", "")}
_EPILOG = """\
exit codes:
  0 done   1 a check found a difference   2 usage   3 no Ray, or no fixes for it
  4 a file was edited   5 a bad patch or folder of fixes   6 the system refused

`%(prog)s COMMAND --help` has each command's options and an example."""
_INTERRUPTED, _BROKEN_PIPE = 130, 141


def run(*, bundled: bool = False) -> NoReturn:
    """Run the command line, and exit the process."""
    code = main(bundled=bundled)
    gc.freeze()  # or exiting spends a tenth of a short run on collecting garbage
    sys.exit(code)


def main(argv: Sequence[str] | None = None, *, bundled: bool = False) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    console = Console(as_json="--json" in words)
    try:
        with refusals():
            arguments = _parse(words, bundled)
            console = Console(
                quiet=arguments.quiet, verbose=arguments.verbose, as_json=arguments.json
            )
            console.program = _program(bundled)
            console.selection = selection_flags(arguments)  # before the settings are added
            add_settings(arguments, console)
            console.given = given_flags(arguments)
            return int(arguments.handler(arguments, console))
    except KeyboardInterrupt:
        console.note("raypatch: interrupted. No file is half written. Run the command again.")
        return _INTERRUPTED
    except Exception as error:
        if isinstance(error.__cause__, BrokenPipeError):  # the reader has seen enough
            return _BROKEN_PIPE
        if console.verbose:
            sys.excepthook(type(error), error, error.__traceback__)
        if isinstance(error, RaypatchError):
            return console.fail(error)
        hint = "This is a defect in raypatch. Run it again with -v, and report the traceback."
        return console.fail(RefusedError(f"{type(error).__name__}: {error}", hint))


def _program(bundled: bool) -> str:
    return f"python {shell_word(sys.argv[0])}" if bundled else "raypatch"


def _parse(words: list[str], bundled: bool) -> Arguments:
    """Only the chosen command's module is imported, and only its parser is built."""
    listed = {name: _COMMANDS[name] for name in _IN_A_BUNDLE} if bundled else _COMMANDS
    commands = {**listed, **_INTERNAL_COMMANDS} if bundled else listed
    program = _program(bundled)
    arguments = Arguments(python=None, json=False, quiet=False, verbose=False)
    if words and words[0] in commands:
        name, *rest = words
    else:
        top = _top_parser(program, listed)
        top.parse_args(words, arguments)
        if not arguments.words:
            top.error(f"name a command, such as `{program} apply`")
        name, *rest = arguments.words
        if name not in listed:
            top.error(f"there is no command {name!r} here; there are {', '.join(listed)}")
    module, summary = commands[name]
    parser = Parser(prog=f"{program} {name}", description=f"{summary[:1].upper()}{summary[1:]}.")
    getattr(importlib.import_module(f"raypatch.cli.{module}"), f"define_{name}")(parser)
    if name in ("edit", "capture", "import"):  # their files may follow an option
        return parser.parse_intermixed_args(rest, arguments)
    return parser.parse_args(rest, arguments)


def _top_parser(program: str, commands: dict[str, tuple[str, str]]) -> Parser:
    listing = ""
    for task, members in _TASKS.items():
        lines = [f"\n  {name:<9}{commands[name][1]}" for name in members if name in commands]
        listing += f"\n\nto {task}:{''.join(lines)}" if lines else ""
    parser = Parser(
        prog=program,
        usage="%(prog)s COMMAND [OPTION ...]",
        description=f"Fix and secure a pinned Ray, and keep it working with new packages.{listing}",
        epilog=_EPILOG,
    )
    parser.add_argument("--version", action="version", version=f"raypatch {__version__}")
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add_general(parser)
    return parser
