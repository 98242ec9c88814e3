"""`refresh`: rewrite a folder's generated files after a hand edit or a merge."""

from raypatch.desk.author.refresh import refresh
from raypatch.desk.commands import authoring
from raypatch.node.commands import options
from raypatch.node.commands.console import Console, count
from raypatch.node.commands.options import Arguments, Parser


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
