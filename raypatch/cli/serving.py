"""`serve`: the internal command by which the import hook and cluster tasks run a bundle."""

from __future__ import annotations

import json

from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.ship.serve import outlive_parent, serve


def define_serve(parser: Parser) -> None:
    parser.add_argument("request", type=json.loads)
    parser.set_defaults(handler=_serve)


def _serve(arguments: Arguments, console: Console) -> int:
    console.as_json = True
    outlive_parent()
    console.data(serve(arguments.request))
    return 0
