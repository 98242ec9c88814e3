"""`serve`: the internal command by which the import hook and cluster tasks run a bundle."""

from __future__ import annotations

import json

from raypatch.node.cluster.node_request import outlive_parent, serve
from raypatch.node.commands.console import Console
from raypatch.node.commands.options import Arguments, Parser


def define(parser: Parser) -> None:
    parser.add_argument("request", type=json.loads)
    parser.set_defaults(handler=_serve)


def _serve(arguments: Arguments, console: Console) -> int:
    console.as_json = True
    outlive_parent()
    console.data(serve(arguments.request))
    return 0
