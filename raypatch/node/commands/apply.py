"""`apply`: give Ray exactly the selected fixes."""

from __future__ import annotations

from raypatch import api
from raypatch.node import IN_BUNDLE
from raypatch.node.catalog.selection import available
from raypatch.node.commands import options
from raypatch.node.commands.console import Console
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.commands.reports import show_result
from raypatch.node.target.results import Result


def define(parser: Parser) -> None:
    options.add_check(parser)
    add_apply_options(parser)
    parser.handled_by(
        _apply, "raypatch apply", "raypatch apply --patches ./fixes --skip progress-bars"
    )


def add_apply_options(parser: Parser) -> None:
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


def applied(arguments: Arguments, console: Console) -> Result:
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
    result = applied(arguments, console)
    code = report(result, arguments, console)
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


def report(result: Result, arguments: Arguments, console: Console) -> int:
    if result.status.hook and not (result.fixes or result.upstream or result.unaffected):
        console.warn(
            "the import hook will apply the fixes again on the next `import ray`. "
            "To keep Ray unpatched, run `raypatch hook remove`."
        )
    if console.as_json:
        console.data(result.to_json())
    show_result(result, console, check=arguments.check)
    return int(arguments.check and result.changed)
