"""`apply`: give Ray the fixes of its request, as the flags amend that."""

from __future__ import annotations

import os
from contextlib import suppress

from raypatch.cli import options
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import report, run_or_check, show_lasting_edit
from raypatch.errors import UnsupportedError
from raypatch.node import IN_BUNDLE, operations, stamp
from raypatch.node.catalog.formats.folder import uncommitted
from raypatch.node.change.run import Change
from raypatch.node.change.stamping import Question


def define(parser: Parser) -> None:
    options.add_check(parser)
    add_apply_options(parser)
    examples = ["", " --skip progress-bars", " --with unbundle --patches ./fixes"]
    parser.handled_by(_apply, *(f"raypatch apply{flags}" for flags in examples))


def add_apply_options(parser: Parser) -> None:
    options.add_force(parser)
    options.add_engine(parser)
    options.add_no_trial(parser)
    parser.add_switch("--purge", "keep no backup of the folders that fixes remove")
    parser.set_defaults(adapt=False)
    if not IN_BUNDLE:  # which has no checks
        parser.add_switch("--adapt", "fit the fixes to an unknown Ray, like a nightly")
    parser.add_value("--ray-version", "V", "exit 3 unless this release is installed")
    options.add_selection(parser)


def _apply(arguments: Arguments, console: Console) -> int:
    change = change_of(arguments, arguments.words, console)
    result = run_or_check(change, console, check=arguments.check)
    code = report(result, console, check=arguments.check)
    if result.changed:
        show_lasting_edit(console, arguments.flags.with_, arguments.flags.skip)
    return code


def change_of(arguments: Arguments, words: list[str], console: Console) -> Change:
    """`words` are the flags that ask for it."""
    options.warn_of_uncommitted(arguments.flags, console)
    question, adapt = _question(arguments, words), None
    if arguments.adapt:
        from raypatch.desk.port.adapt import adapted

        adapt = adapted
    change = operations.change_for(arguments.flags, arguments.python, arguments.ray_version, adapt)
    change = change._replace(force=arguments.force, engine=arguments.engine, purge=arguments.purge)
    return change._replace(trial=not arguments.no_trial, question=question)


def _question(arguments: Arguments, words: list[str]) -> Question:
    """There is none if a repeat would say more than its one line, or a stamp cannot cover it."""
    folders = arguments.flags.folders
    says_more = arguments.json or arguments.verbose or any(map(uncommitted, folders))
    if not (says_more or arguments.python or arguments.adapt or any(map(os.path.isabs, folders))):
        with suppress(OSError, UnsupportedError):  # the run itself reports those
            return Question(stamp.question(words, folders, operations.find_ray(None).site), folders)
    return Question()
