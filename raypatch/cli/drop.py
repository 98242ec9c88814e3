"""`drop`: remove a fix, or some releases, from a folder."""

from raypatch.cli.authoring import add_folder, folder_of
from raypatch.cli.console import GREEN, Console
from raypatch.cli.options import Arguments, Parser
from raypatch.desk.author.declarations import drop
from raypatch.desk.port.coverage import spans_of
from raypatch.errors import UsageError
from raypatch.node.catalog.flags import split_names


def define(parser: Parser) -> None:
    parser.add_value("name", "NAME", "the fix (default: every fix)", nargs="?")
    parser.add_repeatable("--ray-version", "V", "drop only these releases or ranges")
    add_folder(parser)
    example = "raypatch drop my-fix --patches ./fixes"
    parser.handled_by(_drop, example, "raypatch drop --ray-version 2.9.3 --patches ./fixes")


def _drop(arguments: Arguments, console: Console) -> int:
    name, spans = arguments.name, split_names(arguments.ray_version)
    if name is None and not spans:
        raise UsageError("There is nothing to drop.", "Name a fix, or add --ray-version.")
    releases, notes = drop(folder_of(arguments), name, spans)
    console.data({"name": name, "releases": releases})
    where = f" for Ray {', '.join(spans_of(releases, ()))}" if releases else ""
    console.say(f"Dropped {name or 'every fix'}{where}.", GREEN)
    console.warn(*notes)
    return 0
