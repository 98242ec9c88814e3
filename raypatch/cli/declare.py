"""`declare`: say which releases a fix is for."""

from raypatch.cli.authoring import add_folder, folder_of
from raypatch.cli.console import GREEN, Console
from raypatch.cli.options import Arguments, Parser
from raypatch.desk.author.declarations import Description, declare
from raypatch.errors import UsageError
from raypatch.node.catalog.flags import split_names


def define(parser: Parser) -> None:
    parser.add_value("name", "NAME", "the fix")
    parser.add_repeatable("--only-for", "V", "releases or ranges A..B; `all` removes the limit")
    parser.add_value("--upstream-from", "V", "first release that has the fix; `none` clears it")
    add_folder(parser)
    parser.handled_by(_declare, "raypatch declare my-fix --upstream-from 2.44.0 --patches ./fixes")


def _declare(arguments: Arguments, console: Console) -> int:
    spans, upstream = split_names(arguments.only_for) or None, arguments.upstream_from
    if spans is None and not upstream:
        raise UsageError("There is nothing to declare.", "Add --only-for or --upstream-from.")
    description = Description(
        only=() if spans == ("all",) else spans,
        upstream_from="" if upstream == "none" else upstream or None,
    )
    fix, notes = declare(folder_of(arguments), arguments.name, description)
    console.data({"name": fix.name, "only": fix.only, "upstream_from": fix.upstream_from or None})
    limit = f"only for Ray {', '.join(fix.only)}" if fix.only else "not limited to any releases"
    cured = f", and upstream from Ray {fix.upstream_from}" if fix.upstream_from else ""
    console.say(f"{fix.name} is {limit}{cured}.", GREEN)
    console.warn(*notes)
    return 0
