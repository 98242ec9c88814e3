"""`revert`: remove the fixes, and the import hook."""

from raypatch.cli import options
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import report, run_or_check
from raypatch.node.change.run import Change
from raypatch.node.operations import find_ray


def define(parser: Parser) -> None:
    options.add_check(parser)
    options.add_force(parser)
    parser.handled_by(_revert, "raypatch revert")


def _revert(arguments: Arguments, console: Console) -> int:
    change = Change(find_ray(arguments.python), force=arguments.force)
    result = run_or_check(change, console, check=arguments.check)
    return report(result, console, check=arguments.check)
