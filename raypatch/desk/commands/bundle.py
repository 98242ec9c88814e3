"""`bundle`: write one offline file that applies the fixes."""

from __future__ import annotations

from raypatch.desk.output import whole_file
from raypatch.desk.port.coverage import lost_release_warnings, spans_of
from raypatch.desk.ship.bundle import SIZE_GOAL, build_bundle
from raypatch.errors import shell_word
from raypatch.node.catalog.coverage import served_releases
from raypatch.node.catalog.request import patch_folders
from raypatch.node.commands import options
from raypatch.node.commands.console import GREEN, Console, count
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.commands.reports import show_field
from raypatch.node.files.reading import sha256


def define(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the file to write")
    options.add_selection(parser)
    parser.handled_by(
        _bundle, "raypatch bundle --patches ./fixes -o raypatch.pyz", "python raypatch.pyz apply"
    )


def _bundle(arguments: Arguments, console: Console) -> int:
    selection = options.selected(arguments, console)
    bundle = build_bundle(selection)
    with whole_file(arguments.output, 0o777) as stream:
        stream.write(bundle)
    names, fixes = sorted(selection.fixes), selection.fixes.values()
    releases = served_releases(fixes)
    folders = patch_folders(arguments.patches)
    warnings = lost_release_warnings(fixes, folders[-1]) if folders else []
    facts = {
        "size": len(bundle),
        "sha256": sha256(bundle),
        "fixes": names,
        "releases": releases,
        "warnings": warnings,
    }
    console.data({"path": arguments.output, **facts})
    size = f"{len(bundle) / 1024:,.0f} KiB"
    console.say(f"Wrote {arguments.output}: {count(len(names), 'fix')}, {size}.", GREEN)
    show_field(console, "fixes", names)
    show_field(console, "for Ray", spans_of(releases, fixes))
    show_field(console, "on a node", [f"python {shell_word(arguments.output)} apply"])
    for warning in warnings:
        console.warn(warning)
    if len(bundle) > SIZE_GOAL:
        console.warn(f"at {size}, it may not fit a ConfigMap. `raypatch wheel` has no such limit.")
    return 0
