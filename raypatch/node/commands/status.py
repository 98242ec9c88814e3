"""`status`: which fixes are applied."""

from __future__ import annotations

from raypatch import api
from raypatch.node.commands import options
from raypatch.node.commands.console import GREEN, RED, YELLOW, Console
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.commands.reports import (
    fixes_and_fingerprint,
    show_field,
    show_heading,
    show_restarts,
)
from raypatch.node.files.names import name_of
from raypatch.node.target.results import Status

_STATUS_CODES = {"patched": 0, "unsupported": 3, "modified": 4}


def define(parser: Parser) -> None:
    parser.add_argument(
        "--live", action="store_true", help="also exit 1 if a Ray process predates the last change"
    )
    options.add_selection(parser)
    parser.handled_by(_status, "raypatch status --json", "raypatch status --live --with security")


def _status(arguments: Arguments, console: Console) -> int:
    status = api.status(**options.selection_keywords(arguments), python=arguments.python)
    if console.as_json:
        console.data(status.to_json())
    else:
        show_status(status, console)
    return _STATUS_CODES.get(status.state, 1) or int(
        status.has_selection is False or (arguments.live and bool(status.restart_needed))
    )


_MEANING = {
    "stock": (YELLOW, "Stock: no fixes are applied. Run `{0} apply`."),
    "partial": (
        YELLOW,
        "Partial: a run was interrupted, or a file or backup has changed since. "
        "Finish with `{0} apply` or `{0} revert`.",
    ),
    "skypilot": (YELLOW, "Patched by SkyPilot. `{0} apply` replaces those patches."),
    "unsupported": (
        RED,
        "Unsupported: the built-in fixes do not know these files. Try `raypatch apply --adapt`.",
    ),
    "modified": (RED, "Modified by hand. `{0} verify` lists every such file."),
}


def show_status(status: Status, console: Console) -> None:
    show_heading(status, console)
    colour, meaning = _MEANING.get(
        status.state, (GREEN, f"Patched: {fixes_and_fingerprint(status)}.")
    )
    console.say(console.runnable(meaning.format(console.program)), colour)
    show_field(console, "fixes", status.fixes)
    for file in status.files:
        if console.verbose or status.state == "partial" or file.state not in ("stock", "patched"):
            show_field(console, file.state, [name_of(file.path)])
    if status.has_selection is False:
        show_field(
            console,
            "differs",
            ["these are not the selected fixes; `apply --check` shows the difference"],
        )
    restores = ", and applies its fixes on the next `import ray`" * (status.state == "stock")
    show_field(console, "hook", [f"installed{restores}"] * status.hook)
    show_restarts(status, console)
