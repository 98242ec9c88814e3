"""`wheel`: write Ray wheels with the fixes in them."""

from raypatch.cli import options
from raypatch.cli.console import GREEN, Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field, show_left_out
from raypatch.desk.ship.wheel import Built, build_wheel
from raypatch.desk.stock.installer import find_installer
from raypatch.desk.stock.rays import is_number
from raypatch.node.catalog.selection import select
from raypatch.node.files.staging import temporary_folder
from raypatch.node.hints import invoked_with
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.wheelfile import open_wheel


def define(parser: Parser) -> None:
    text = "a Ray wheel, or a release to download for this Python and platform"
    parser.add_value("wheels", "RAY", text, nargs="+")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="where to write them")
    options.add_engine(parser)
    options.add_selection(parser)
    parser.handled_by(_wheel, "raypatch wheel 2.9.3 -o dist", "raypatch wheel ray-*.whl -o dist")


def _wheel(arguments: Arguments, console: Console) -> int:
    options.warn_of_uncommitted(arguments.flags, console)
    selection, interpreter = select(arguments.flags), find_interpreter(arguments.python)
    built = []
    for source in arguments.wheels:
        with temporary_folder() as folder, invoked_with(wheel=source):
            path = source
            if is_number(source):
                console.note(f"Downloading Ray {source}")
                installer = find_installer(interpreter)
                path = installer.download(f"ray=={source}", interpreter.version, folder)
            with open_wheel(path, interpreter) as wheel:
                built.append(build_wheel(wheel, selection, arguments.output, arguments.engine))
        _show(built[-1], console)
    each = [wheel._asdict() for wheel in built]
    console.data({"wheels": each} if each[1:] else each[0])
    return 0


def _show(built: Built, console: Console) -> None:
    console.say(f"Wrote {built.path}", GREEN)
    show_field(console, "fixes", built.fixes)
    show_left_out(console, built.upstream, built.unaffected, built.declared)
    show_field(console, "pin", [built.pin])
    if built.untried:
        console.warn(
            f"{', '.join(built.untried)} had no trial, since that needs an installed Ray. "
            "Install the wheel, and check that `import ray` works."
        )
