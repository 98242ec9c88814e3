"""`bundle`: write one offline file that applies the fixes."""

import shlex

from raypatch.cli.console import GREEN, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field
from raypatch.cli.shipping import add_cargo, cargo_of, show_cargo
from raypatch.desk.output import whole_file
from raypatch.desk.ship.bundle import SIZE_GOAL, build_bundle
from raypatch.node.files.reading import sha256


def define(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the file to write")
    add_cargo(parser)
    example = "raypatch bundle --patches ./fixes -o raypatch.pyz"
    parser.handled_by(_bundle, example, "python raypatch.pyz apply")


def _bundle(arguments: Arguments, console: Console) -> int:
    cargo, path = cargo_of(arguments, console), arguments.output
    bundle = build_bundle(
        cargo.selection, replaces=arguments.flags.is_given, releases=cargo.only_for
    )
    with whole_file(path, 0o777) as stream:
        stream.write(bundle)
    size = f"{len(bundle) / 1024:,.0f} KiB"
    console.say(f"Wrote {path}: {count(len(cargo.selection.fixes), 'fix')}, {size}.", GREEN)
    show_cargo(cargo, {"path": path, "size": len(bundle), "sha256": sha256(bundle)}, console)
    show_field(console, "on a node", [f"python {shlex.quote(path)} apply"])
    if len(bundle) > SIZE_GOAL:
        console.warn(f"at {size}, it may not fit a ConfigMap. --ray-version makes it smaller.")
    return 0
