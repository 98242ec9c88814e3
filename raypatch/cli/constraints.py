"""`constraints`: the pins that remain for a release, as a file for pip and uv."""

from raypatch.cli import options
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.node import operations


def define(parser: Parser) -> None:
    options.add_stock_release(parser)
    parser.handled_by(_constraints, "raypatch constraints --ray-version 2.9.3 > constraints.txt")


def _constraints(arguments: Arguments, console: Console) -> int:
    found = operations.constraints_for(arguments.ray_version, arguments.python)
    console.data(found.to_json())
    console.raw(found.text.encode())
    return 0
