"""The options and the output that the authoring commands share."""

from __future__ import annotations

from collections.abc import Iterable

from raypatch.cli import options
from raypatch.cli.console import GREEN, Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field
from raypatch.desk.author.declarations import Description
from raypatch.desk.author.save import Saved
from raypatch.desk.author.work import Work
from raypatch.desk.diffs.move import Conflict
from raypatch.desk.stock.rays import INSTALLED, StockRays, absolute_source
from raypatch.errors import UsageError
from raypatch.node.catalog.flags import split_names
from raypatch.node.catalog.model import Fix
from raypatch.node.files.names import name_of
from raypatch.node.target.interpreter import find_interpreter


def add_folder(parser: Parser) -> None:
    parser.add_repeatable("--patches", "DIR", "your folder of fixes")
    options.add_no_config(parser.add_argument)


def add_places(parser: Parser) -> None:
    add_folder(parser)
    parser.set_defaults(works_on_wheel=True)
    text = "take stock files from this wheel or release, not from an install"
    parser.add_value("--wheel", "RAY", text, default=INSTALLED)


def add_description(parser: Parser) -> None:
    parser.add_argument("-m", "--reason", help="one line on why the fix is needed")
    parser.add_value("--link", "URL", "its issue or pull request")
    parser.add_switch("--optional", "apply it only when --with names it")
    parser.add_repeatable("--group", "NAME", "add the fix to this group; repeatable")
    parser.add_repeatable("--advisory", "ID", "an advisory that it closes; repeatable")


def folder_of(arguments: Arguments) -> str:
    folders: tuple[str, ...] = arguments.flags.folders
    if not folders or not folders[-1]:
        hint = "Add --patches DIR, or name the folder in [tool.raypatch]."
        raise UsageError("No folder of fixes was named.", hint)
    return folders[-1]


def stock_rays(arguments: Arguments, console: Console) -> StockRays:
    return StockRays(find_interpreter(arguments.python), console.note)


def work_of(arguments: Arguments) -> tuple[Work, str]:
    """The work folder, and the Ray that it is on: the one named now, or when it was begun."""
    work = Work(folder_of(arguments), name_given(arguments))
    if arguments.wheel:
        return work, absolute_source(arguments.wheel)
    notes = work.notes()
    return work, notes.wheel if notes else INSTALLED


def name_given(arguments: Arguments) -> str:
    return Description().given_to(Fix(arguments.name, "")).name


def description_of(arguments: Arguments) -> Description:
    groups, ids = (split_names(names) or None for names in (arguments.group, arguments.advisory))
    optional = arguments.optional or None
    return Description(arguments.reason or None, arguments.link, optional, groups, ids)


def show_saved(saved: Saved, console: Console, more: dict[str, object]) -> None:
    (release,), pairs = saved.row.releases, saved.row.pairs
    facts = {"ray": {"version": release}, "path": saved.path, "files": [p.path for p in pairs]}
    console.data({"name": saved.name, "saved": True, **facts, "warnings": saved.warnings, **more})
    console.say(f"Saved {saved.name} for Ray {release} in {saved.path}", GREEN)
    show_field(console, "files", [name_of(pair.path) for pair in pairs if pair.result])
    show_field(console, "deleted", [name_of(pair.path) for pair in pairs if not pair.result])
    console.warn(*saved.warnings)


def conflicts_to_json(conflicts: Iterable[Conflict]) -> list[dict[str, str]]:
    return [{"path": conflict.path, "reason": conflict.reason} for conflict in conflicts]
