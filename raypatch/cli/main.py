"""The entry point: find the command, run it, and turn any error into a message and a code."""

from __future__ import annotations

import argparse
import importlib
import shlex
import sys
from collections.abc import Sequence

from raypatch.cli import COMMANDS
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser, add_flags, add_general
from raypatch.errors import RaypatchError, RefusedError, UsageError, refusals
from raypatch.node import IN_BUNDLE, NODE_COMMANDS
from raypatch.node.hints import invoked_with
from raypatch.version import __version__

_EPILOG = """\
exit codes:
  0 done   1 a check found a difference   2 usage   3 no Ray, or no fixes for it
  4 a file was edited   5 a bad patch or folder of fixes   6 the system refused

`%(prog)s COMMAND --help` has each command's options and an example."""
_INTERRUPTED, _BROKEN_PIPE = 130, 141


def run(words: Sequence[str]) -> int:
    console = Console(as_json="--json" in words)
    try:
        with refusals():
            # The hints of `serve` are read elsewhere.
            bundle = sys.argv[0] if IN_BUNDLE and "serve" not in words[:1] else ""
            with invoked_with(bundle=bundle):
                arguments = _parse_or_guess(words)
            console = Console(arguments.quiet, arguments.verbose, arguments.json)
            given = {"python": arguments.python, **add_flags(arguments, console)}
            with invoked_with(bundle=bundle, **given):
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


def _parse_or_guess(words: Sequence[str]) -> Arguments:
    try:
        return _parse(words)
    except UsageError as error:
        from raypatch.cli.near_misses import meant

        if guess := meant(words):
            error.hint = f"Did you mean: {guess}"
        raise


def _parse(words: Sequence[str]) -> Arguments:
    """Only the chosen command's module is imported, and only its parser is built."""
    known = {n: about for n, about in COMMANDS.items() if n in NODE_COMMANDS or not IN_BUNDLE}
    program = shlex.join(["python", sys.argv[0]]) if IN_BUNDLE else "raypatch"
    arguments = Arguments(python=None, json=False, quiet=False, verbose=False)
    if words and words[0] in known:
        name, *rest = words
    else:
        listed = {name: about for name, about in known.items() if about[0]}
        top = _top_parser(program, listed)
        if others := top.parse_known_args(words, arguments)[1]:
            top.error(f"{others[0]} is not a general option. A command's own options go after it")
        if not arguments.words:
            top.error(f"name a command, such as `{program} apply`")
        name, *rest = arguments.words
        if name not in listed:
            top.error(f"there is no command {name!r} here; there are {', '.join(listed)}")
    arguments.words = list(words[1:])
    _, summary = known[name]
    parser = Parser(prog=f"{program} {name}", description=f"{summary[:1].upper()}{summary[1:]}.")
    importlib.import_module(f"raypatch.cli.{name}").define(parser)
    if name in ("edit", "capture", "import", "wheel"):  # their files may follow an option
        return parser.parse_intermixed_args(rest, arguments)
    return parser.parse_args(rest, arguments)


def _top_parser(program: str, commands: dict[str, tuple[str, str]]) -> Parser:
    listing = ""
    for task in dict.fromkeys(task for task, _ in commands.values()):
        lines = [f"\n  {name:<13}{text}" for name, (its, text) in commands.items() if its == task]
        listing += f"\n\nto {task}:{''.join(lines)}"
    text = f"Fix and secure a pinned Ray, and keep it working with new packages.{listing}"
    usage = "%(prog)s COMMAND [OPTION ...]"
    parser = Parser(prog=program, usage=usage, description=text, epilog=_EPILOG)
    parser.add_argument("--version", action="version", version=f"raypatch {__version__}")
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add_general(parser)
    return parser
