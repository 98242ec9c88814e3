"""`capture`: make a fix of the hand edits in the installed Ray."""

from __future__ import annotations

from raypatch.desk.author.capture import capture
from raypatch.desk.commands.authoring import (
    add_description,
    add_folder,
    description_of,
    folder_of,
    name_given,
    show_saved,
    stock_rays,
)
from raypatch.node.commands.console import Console
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.target.locate import locate


def define(parser: Parser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="the fix to write")
    add(
        "files",
        metavar="FILE",
        nargs="*",
        default=[],
        help="files to take (default: all that `verify` lists)",
    )
    add(
        "--force",
        action="store_true",
        help="replace a fix of that name (an applied one is updated anyway)",
    )
    add_description(parser)
    add_folder(parser)
    add(
        "--wheel",
        metavar="RAY",
        default="",
        help="where to get a stock file that has no backup (default: download it)",
    )
    parser.handled_by(_capture, 'raypatch capture hot-fix -m "Raise the limit" --patches ./fixes')


def _capture(arguments: Arguments, console: Console) -> int:
    folder, name = folder_of(arguments), name_given(arguments)
    with stock_rays(arguments, console) as rays:
        install, description = locate(rays.interpreter), description_of(arguments)
        saved, left_out = capture(
            name,
            arguments.files,
            description,
            folder,
            install,
            rays,
            wheel=arguments.wheel,
            force=arguments.force,
        )
    show_saved(saved, console, {"left_out": list(left_out)})
    for file, why in left_out.items():
        console.warn(f"{file} differs too, but is not in the fix: it {why}.")
    console.say("Ray was not changed. The next `apply` with this fix accepts the edited files.")
    return 0
