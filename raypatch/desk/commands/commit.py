"""`commit`: save the edited copies as a fix."""

from __future__ import annotations

from raypatch.desk.commands.authoring import (
    add_description,
    add_places,
    description_of,
    show_saved,
    stock_rays,
    work_of,
)
from raypatch.node.commands.console import Console
from raypatch.node.commands.options import Arguments, Parser


def define(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME", help="the fix")
    parser.add_argument(
        "--force",
        action="store_true",
        help="save even if the fix changed after `edit`, or a file was made executable",
    )
    add_description(parser)
    add_places(parser)
    parser.handled_by(_commit, 'raypatch commit my-fix -m "Retry on time-outs" --patches ~/fixes')


def _commit(arguments: Arguments, console: Console) -> int:
    work, wheel = work_of(arguments)
    with stock_rays(arguments, console) as rays:
        saved = work.commit(description_of(arguments), rays.survey(wheel), rays, arguments.force)
    show_saved(saved, console, {})
    return 0
