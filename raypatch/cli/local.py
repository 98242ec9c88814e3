"""`apply`, `status`, `revert` and `exec`."""

from __future__ import annotations

import argparse
import os
import sys

from raypatch import api
from raypatch.catalog.catalog import IN_BUNDLE
from raypatch.catalog.selection import available
from raypatch.cli import options
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_result, show_status
from raypatch.diagnose.results import Result
from raypatch.errors import RefusedError, UsageError

_STATUS_CODES = {"patched": 0, "unsupported": 3, "modified": 4}
_NOT_RUNNABLE, _NOT_FOUND = 126, 127  # as in a shell


def define_apply(parser: Parser) -> None:
    options.add_check(parser)
    _add_applying(parser)
    parser.handled_by(
        _apply, "raypatch apply", "raypatch apply --patches ./fixes --skip progress-bars"
    )


def define_status(parser: Parser) -> None:
    parser.add_argument(
        "--live", action="store_true", help="also exit 1 if a Ray process predates the last change"
    )
    options.add_selection(parser)
    parser.handled_by(_status, "raypatch status --json", "raypatch status --live --with security")


def define_revert(parser: Parser) -> None:
    options.add_check(parser)
    options.add_force(parser)
    parser.handled_by(_revert, "raypatch revert")


def define_exec(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION ...] -- COMMAND ..."
    parser.add_argument("command", nargs=argparse.REMAINDER, help="runs only if applying succeeds")
    _add_applying(parser)
    parser.set_defaults(check=False)
    parser.handled_by(_exec, "raypatch exec -- ray start --head --block", reports=False)


def _add_applying(parser: Parser) -> None:
    options.add_force(parser)
    options.add_engine(parser)
    options.add_no_trial(parser)
    parser.set_defaults(adapt=False)
    if not IN_BUNDLE:  # which has no checks
        parser.add_argument(
            "--adapt",
            action="store_true",
            help="fit the fixes to an unknown Ray, like a nightly",
        )
    parser.add_argument(
        "--ray-version", metavar="V", help="exit 3 unless this release is installed"
    )
    options.add_selection(parser)


def _applied(arguments: Arguments, console: Console) -> Result:
    options.warn_of_uncommitted(arguments, console)
    return api.apply(
        **options.selection_keywords(arguments),
        check=arguments.check,
        force=arguments.force,
        engine=arguments.engine,
        ray_version=arguments.ray_version,
        python=arguments.python,
        adapt=arguments.adapt,
        no_trial=arguments.no_trial,
    )


def _apply(arguments: Arguments, console: Console) -> int:
    result = _applied(arguments, console)
    code = _report(result, arguments, console)
    if _removed_by_surprise(result, arguments):
        how = "give their --with and --patches flags too"
        if IN_BUNDLE:
            how = "make the bundle again with them"
        elif "config" in console.facts:
            how = "add them to the settings, and do not replace those with a flag"
        console.warn(
            f"`apply` removes every fix that is not selected. To keep the earlier ones, {how}."
        )
    return code


def _removed_by_surprise(result: Result, arguments: Arguments) -> bool:
    """Whether a fix was removed that no flag asked to leave out."""
    if not result.removed or arguments.only or arguments.defaults or arguments.no_builtin:
        return False
    request = options.request_of(arguments)
    groups = available(request).groups
    skipped = {fix for name in request.skip for fix in (name, *groups.get(name, ()))}
    return not skipped.issuperset(result.removed)


def _revert(arguments: Arguments, console: Console) -> int:
    result = api.revert(check=arguments.check, force=arguments.force, python=arguments.python)
    return _report(result, arguments, console)


def _report(result: Result, arguments: Arguments, console: Console) -> int:
    if result.status.hook and not (result.fixes or result.upstream or result.unaffected):
        console.warn(
            "the import hook will apply the fixes again on the next `import ray`. "
            "To keep Ray unpatched, run `raypatch hook remove`."
        )
    if console.as_json:
        console.data(result.to_json())
    show_result(result, console, check=arguments.check)
    return int(arguments.check and result.changed)


def _status(arguments: Arguments, console: Console) -> int:
    status = api.status(**options.selection_keywords(arguments), python=arguments.python)
    if console.as_json:
        console.data(status.to_json())
    else:
        show_status(status, console)
    return _STATUS_CODES.get(status.state, 1) or int(
        status.has_selection is False or (arguments.live and bool(status.restart_needed))
    )


def _exec(arguments: Arguments, console: Console) -> int:
    import signal

    from raypatch.change.starting import check_command
    from raypatch.target.command import callers_environment
    from raypatch.target.processes import mark_as_fresh

    command = arguments.command[arguments.command[:1] == ["--"] :]
    if not command or not command[0]:
        raise UsageError("There is no command to run.", "Try: raypatch exec -- ray start --head")
    console.results = sys.stderr  # stdout is the command's
    result = _applied(arguments, console)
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
