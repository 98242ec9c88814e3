"""`revert`: remove the fixes."""

from raypatch import api
from raypatch.node.commands import options
from raypatch.node.commands.console import Console
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.commands.reports import report


def define(parser: Parser) -> None:
    options.add_check(parser)
    options.add_force(parser)
    parser.handled_by(_revert, "raypatch revert")


def _revert(arguments: Arguments, console: Console) -> int:
    result = api.revert(check=arguments.check, force=arguments.force, python=arguments.python)
    return report(result, console, check=arguments.check)
