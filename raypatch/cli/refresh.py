"""`refresh`: rewrite a folder's generated files after a hand edit or a merge."""

from raypatch.cli import authoring, options
from raypatch.cli.console import Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.desk.author.refresh import refresh


def define(parser: Parser) -> None:
    options.add_check(parser)
    authoring.add_places(parser)
    parser.handled_by(_refresh, "raypatch refresh --patches ./fixes")


def _refresh(arguments: Arguments, console: Console) -> int:
    with authoring.stock_rays(arguments, console) as rays:
        folder = authoring.folder_of(arguments)
        stale, regenerated, warnings = refresh(folder, arguments.wheel, rays, check=arguments.check)
    facts = {"pairs": stale, "regenerated": regenerated, "warnings": warnings}
    console.data({"changed": bool(stale or regenerated), **facts})
    verb = "Would refresh" if arguments.check else "Refreshed"
    console.say(f"{verb} {count(len(stale), 'pair')}." if stale else "Every pair is up to date.")
    for name in stale:
        console.say(f"  {name}")
    for name in regenerated:
        console.say(f"Regenerated {name}")
    console.warn(*warnings)
    return int(arguments.check and bool(stale))
