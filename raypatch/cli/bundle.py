"""`bundle`: write one offline file that applies the fixes."""

import shlex

from raypatch.cli import options
from raypatch.cli.console import GREEN, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field
from raypatch.desk.output import whole_file
from raypatch.desk.port.coverage import lost_release_warnings, spans_of
from raypatch.desk.ship.bundle import SIZE_GOAL, build_bundle
from raypatch.node.catalog.coverage import supported_releases
from raypatch.node.files.reading import sha256


def define(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the file to write")
    options.add_selection(parser)
    example = "raypatch bundle --patches ./fixes -o raypatch.pyz"
    parser.handled_by(_bundle, example, "python raypatch.pyz apply")


def _bundle(arguments: Arguments, console: Console) -> int:
    options.warn_of_uncommitted(arguments.flags, console)
    bundle, selection = build_bundle(arguments.flags)
    with whole_file(arguments.output, 0o777) as stream:
        stream.write(bundle)
    names, fixes = sorted(selection.fixes), selection.fixes.values()
    releases = supported_releases(fixes)
    folders = arguments.flags.folders
    warnings = lost_release_warnings(fixes, folders[-1]) if folders else []
    facts = {"path": arguments.output, "size": len(bundle), "sha256": sha256(bundle)}
    console.data({**facts, "fixes": names, "releases": releases, "warnings": warnings})
    size = f"{len(bundle) / 1024:,.0f} KiB"
    console.say(f"Wrote {arguments.output}: {count(len(names), 'fix')}, {size}.", GREEN)
    show_field(console, "fixes", names)
    show_field(console, "for Ray", spans_of(releases, fixes))
    show_field(console, "on a node", [f"python {shlex.quote(arguments.output)} apply"])
    console.warn(*warnings)
    if len(bundle) > SIZE_GOAL:
        console.warn(f"at {size}, it may not fit a ConfigMap. `raypatch wheel` has no such limit.")
    return 0
