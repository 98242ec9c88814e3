"""`commit`: save the edited copies as a fix."""

from raypatch.cli import authoring
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser


def define(parser: Parser) -> None:
    parser.add_value("name", "NAME", "the fix")
    parser.add_switch(
        "--force", "save it though it fails its tests, changed after `edit`, or loses a mode"
    )
    authoring.add_description(parser)
    authoring.add_places(parser)
    parser.handled_by(_commit, 'raypatch commit my-fix -m "Retry on time-outs" --patches ~/fixes')


def _commit(arguments: Arguments, console: Console) -> int:
    work, wheel = authoring.work_of(arguments)
    with authoring.stock_rays(arguments, console) as rays:
        description = authoring.description_of(arguments)
        saved = work.commit(description, rays.survey(wheel), rays, arguments.force)
    authoring.show_saved(saved, console, {})
    return 0
