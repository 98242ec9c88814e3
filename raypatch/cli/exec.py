"""`exec`: apply the fixes, then become a command."""

from __future__ import annotations

import argparse
import shlex
from contextlib import suppress

from raypatch.cli.apply import add_apply_options, change_of
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import run_or_check, show_result, show_would_add
from raypatch.errors import ModifiedError, RefusedError, UnsupportedError, UsageError
from raypatch.node.catalog.selection import is_given
from raypatch.node.change.run import Change
from raypatch.node.target.interpreter import find_interpreter, prefix_of
from raypatch.node.target.launch import Launch, become, launch_of
from raypatch.node.target.locate import locate_in
from raypatch.node.target.results import Status
from raypatch.node.target.status import read_status

_NOT_RUNNABLE, _NOT_FOUND = 126, 127  # as in a shell


def define(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION ...] -- COMMAND ..."
    parser.add_argument("command", nargs=argparse.REMAINDER, help="runs only if applying succeeds")
    add_apply_options(parser)
    parser.set_defaults(check=False)
    parser.handled_by(_exec, "raypatch exec -- ray start --head --block", reports=False)


def _exec(arguments: Arguments, console: Console) -> int:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command or not command[0]:
        raise UsageError("There is no command to run.", "Put it last, as in: -- ray start --head")
    console.results_to_stderr = True  # stdout is the command's
    flags = arguments.words[: len(arguments.words) - len(arguments.command)]
    change = change_of(arguments, flags, console)
    asks_more = is_given(arguments.flags) or arguments.purge or arguments.adapt
    change = change._replace(accepts_intact=not asks_more)
    result = run_or_check(change, console, check=False)
    show_result(result, console, check=False)
    show_would_add(result.status, console)
    launch, site = launch_of(command), change.install.site
    if other := launch.other_ray(site):
        _require_patched(other, launch, command, change, result.status)
    elif warning := launch.doubt_about(site):
        console.warn(warning)
    try:
        become(command, result.status.changed_at)
    except OSError as error:
        hint = "The fixes are applied. Check the command and PATH."
        console.fail(RefusedError(f"Cannot run {command[0]}: {error.strerror}.", hint))
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE


def _require_patched(
    site: str, launch: Launch, command: list[str], change: Change, patched: Status
) -> None:
    """The command would import the Ray in `site`, and not the one that was just patched."""
    hint = "Run it from another folder, or take that Ray off PYTHONPATH."
    with suppress(UnsupportedError, ModifiedError):  # a checkout, for one
        other = locate_in(site, launch.interpreter or find_interpreter())
        if launch.program and site.endswith("-packages"):
            python = launch.interpreter.executable if launch.interpreter else prefix_of(site)
            python = shlex.quote(python)
            hint = f"Check the command and PATH. To patch that Ray, give `exec` --python {python}"
        is_alike = patched.fingerprint and read_status(other).fingerprint == patched.fingerprint
        if is_alike or change._replace(install=other).has_selection():
            return
    raise UnsupportedError(
        f"{launch.program or command[0]} would import the Ray at {site}/ray, which is not "
        f"patched. The patched one is {patched.ray.path}.",
        hint,
    )
