"""`exec`: apply the fixes, then become a command."""

from __future__ import annotations

import argparse
import os
import sys

from raypatch.errors import RefusedError, UsageError
from raypatch.node.commands import options
from raypatch.node.commands.apply import add_apply_options, applied
from raypatch.node.commands.console import Console
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.commands.reports import show_result

_NOT_RUNNABLE, _NOT_FOUND = 126, 127  # as in a shell


def define(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION ...] -- COMMAND ..."
    parser.add_argument("command", nargs=argparse.REMAINDER, help="runs only if applying succeeds")
    add_apply_options(parser)
    parser.set_defaults(check=False)
    parser.handled_by(_exec, "raypatch exec -- ray start --head --block", reports=False)


def _exec(arguments: Arguments, console: Console) -> int:
    import signal

    from raypatch.node.change.exec_check import check_command
    from raypatch.node.target.launch import callers_environment
    from raypatch.node.target.processes import mark_as_fresh

    command = arguments.command[arguments.command[:1] == ["--"] :]
    if not command or not command[0]:
        raise UsageError("There is no command to run.", "Try: raypatch exec -- ray start --head")
    console.results = sys.stderr  # stdout is the command's
    result = applied(arguments, console)
    show_result(result, console, check=False)
    environment = callers_environment()
    warning = check_command(
        command,
        environment,
        result.status,
        lambda: options.selected(arguments, Console(quiet=True)),
    )
    if warning:
        console.warn(warning)
    mark_as_fresh(result.status.changed_at)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that is inherited
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        hint = "The fixes are applied. Check the command and PATH."
        console.fail(RefusedError(f"Cannot run {command[0]}: {error.strerror}.", hint))
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE
