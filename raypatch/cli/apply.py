"""`apply`: give Ray exactly the selected fixes."""

from __future__ import annotations

import os
from contextlib import suppress

from raypatch.cli import options
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import report, run_or_check, show_result
from raypatch.errors import UnsupportedError
from raypatch.node import IN_BUNDLE, operations, stamp
from raypatch.node.catalog.builtin import as_made
from raypatch.node.change.run import Change
from raypatch.node.change.stamper import Stamper
from raypatch.node.hints import invoked_with
from raypatch.node.target.results import Result


def define(parser: Parser) -> None:
    options.add_check(parser)
    add_apply_options(parser)
    example = "raypatch apply --patches ./fixes --skip progress-bars"
    parser.handled_by(_apply, "raypatch apply", example)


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
    request = arguments.request
    is_asked_for = request.only or request.defaults or request.no_builtin
    if not (is_asked_for or change.selection.skipped.issuperset(result.removed)):
        how = "give their --with and --patches flags too"
        if IN_BUNDLE:
            how = "make the bundle again with them"
        elif "config" in console.facts:
            how = "add them to the settings, and do not replace those with a flag"
        console.warn(
            f"`apply` removes every fix that is not selected. To keep the earlier ones, {how}."
        )
    return code


def change_of(arguments: Arguments, flags: list[str], console: Console) -> Change:
    """`flags` are the words that ask for it."""
    options.warn_of_uncommitted(arguments, console)
    stamper = None
    with suppress(OSError):  # the run itself reports a file that cannot be read
        stamper = _stamper(arguments, flags, console)
    request, python = arguments.request, arguments.python
    adapt = None
    if arguments.adapt:
        from raypatch.desk.port.adapt import adapted as adapt
    change = operations.change_for(request, python, arguments.ray_version, adapt)
    change = change._replace(force=arguments.force, engine=arguments.engine, purge=arguments.purge)
    return change._replace(trial=not arguments.no_trial, stamper=stamper)


def _stamper(arguments: Arguments, flags: list[str], console: Console) -> Stamper:
    folders = arguments.request.patches
    # These depend on what a stamp cannot cover: another Python, its packages, processes, or a path.
    has_path = any(map(os.path.isabs, folders))
    asked = ""
    if not (arguments.python or arguments.adapt or console.as_json or has_path):
        with suppress(UnsupportedError):
            asked = stamp.question(flags, operations.find_ray(None).site)

    def answers(repeat: Result, is_pinned: bool) -> dict[str, list[tuple[int, str]]]:
        found = {}
        if not as_made()[1].given:  # so a run with no flag keeps what this one selected
            kept = repeat._replace(kept=True, upstream=(), unaffected=(), declared=())
            with invoked_with(python=None, selection=()):
                plain = _lines(kept if is_pinned else repeat, Console().silent_copy())
            found[stamp.hash_of(stamp.PLAIN)] = plain
        if asked:
            found[asked] = _lines(repeat, console.silent_copy())
        return found

    return Stamper(folders if asked else (), answers)


def _lines(result: Result, console: Console) -> list[tuple[int, str]]:
    show_result(result, console, check=False)
    return console.lines
