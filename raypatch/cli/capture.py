"""`capture`: make a fix of the hand edits in the installed Ray."""

from raypatch.cli import authoring
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.desk.author.capture import capture
from raypatch.node.target.locate import locate


def define(parser: Parser) -> None:
    parser.add_value("name", "NAME", "the fix to write")
    text = "files to take (default: all that `verify` lists)"
    parser.add_value("files", "FILE", text, nargs="*", default=[])
    parser.add_switch("--force", "replace a fix of that name, or save one that fails its tests")
    authoring.add_description(parser)
    authoring.add_folder(parser)
    text = "where to get a stock file that has no backup (default: download it)"
    parser.add_value("--wheel", "RAY", text, default="")
    parser.handled_by(_capture, 'raypatch capture hot-fix -m "Raise the limit" --patches ./fixes')


def _capture(arguments: Arguments, console: Console) -> int:
    folder, name = authoring.folder_of(arguments), authoring.name_given(arguments)
    with authoring.stock_rays(arguments, console) as rays:
        install, description = locate(rays.interpreter), authoring.description_of(arguments)
        files, wheel, force = arguments.files, arguments.wheel, arguments.force
        saved, left_out = capture(name, files, description, folder, install, rays, wheel, force)
    authoring.show_saved(saved, console, {"left_out": list(left_out)})
    for file, why in left_out.items():
        console.warn(f"{file} differs too, but is not in the fix: it {why}.")
    console.say("Ray was not changed. The next `apply` with this fix accepts the edited files.")
    return 0
