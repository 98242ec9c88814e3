"""`wheel`: write a Ray wheel with the fixes in it."""

from raypatch.cli import options
from raypatch.cli.console import GREEN, Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field, show_left_out
from raypatch.desk.ship.wheel import build_wheel
from raypatch.node.catalog.selection import select
from raypatch.node.target.interpreter import find_interpreter
from raypatch.node.target.wheelfile import open_wheel


def define(parser: Parser) -> None:
    parser.add_value("wheel", "RAY_WHEEL", "a Ray wheel, as from `pip download`")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="where to write it")
    parser.set_defaults(works_on_wheel=True)
    options.add_engine(parser)
    options.add_selection(parser)
    parser.handled_by(_wheel, "raypatch wheel ray-2.9.3-*.whl -o dist")


def _wheel(arguments: Arguments, console: Console) -> int:
    options.warn_of_uncommitted(arguments.flags, console)
    selection = select(arguments.flags)
    with open_wheel(arguments.wheel, find_interpreter(arguments.python)) as wheel:
        built = build_wheel(wheel, selection, arguments.output, arguments.engine)
    console.data(built._asdict())
    console.say(f"Wrote {built.path}", GREEN)
    show_field(console, "fixes", built.fixes)
    show_left_out(console, built.upstream, built.unaffected, built.declared)
    show_field(console, "pin", [built.pin])
    if built.untried:
        console.warn(
            f"{', '.join(built.untried)} had no trial, since that needs an installed Ray. "
            "Install the wheel, and check that `import ray` works."
        )
    return 0
