"""`constraints`: the pins that remain for a release, as a file for pip and uv."""

from raypatch import api
from raypatch.node.commands import options
from raypatch.node.commands.console import Console
from raypatch.node.commands.options import Arguments, Parser


def define(parser: Parser) -> None:
    options.add_stock_release(parser)
    parser.handled_by(_constraints, "raypatch constraints --ray-version 2.9.3 > constraints.txt")


def _constraints(arguments: Arguments, console: Console) -> int:
    found = api.constraints(ray_version=arguments.ray_version, python=arguments.python)
    console.data(found.to_json())
    console.raw(found.text.encode())
    return 0
