"""`status`: which fixes are applied."""

from __future__ import annotations

from raypatch.cli import options, reports
from raypatch.cli.console import GREEN, RED, YELLOW, Console
from raypatch.cli.options import Arguments, Parser
from raypatch.node import IN_BUNDLE, operations
from raypatch.node.files.names import name_of
from raypatch.node.hints import command, selecting_command
from raypatch.node.target.results import Status

_STATUS_CODES = {"patched": 0, "unsupported": 3, "modified": 4}


def define(parser: Parser) -> None:
    parser.add_switch("--live", "also exit 1 if a Ray process predates the last change")
    options.add_selection(parser)
    parser.handled_by(_status, "raypatch status --json", "raypatch status --live --defaults")


def _status(arguments: Arguments, console: Console) -> int:
    status = operations.status_for(arguments.flags, arguments.python)
    if console.as_json:
        console.data(status.to_json())
    else:
        _show(status, arguments.python, console)
    is_stale = arguments.live and bool(status.restart_needed)
    return _STATUS_CODES.get(status.state, 1) or int(status.has_selection is False or is_stale)


def _show(status: Status, python: str | None, console: Console) -> None:
    reports.show_ray(status.ray, console)
    if missing := status.missing_packages:
        console.say(f"Partial: the fixes need {', '.join(missing)}, which Ray lacks now.", RED)
        console.say(f"  Install them: {operations.find_ray(python).install_command(*missing)}")
        return
    console.say(*_meaning(status))
    reports.show_field(console, "fixes", status.fixes)
    for file in status.files:
        if console.verbose or status.state == "partial" or file.state not in ("stock", "patched"):
            reports.show_field(console, file.state, name_of(file.path))
    if status.has_selection is False:
        check = selecting_command("apply", "--check")
        reports.show_field(console, "differs", f"these are not the selected fixes. See `{check}`")
    if status.hook:
        is_due = status.state == "stock" or (status.package and status.has_selection is False)
        hook = f"from the package {status.package}" if status.package else "installed"
        restores = ", and applies its fixes on the next `import ray`" if is_due else ""
        reports.show_field(console, "hook", hook + restores)
    reports.show_would_add(status, console)
    reports.show_restarts(status, console)


def _meaning(status: Status) -> tuple[str, str]:
    apply = selecting_command("apply")
    ported = "Make the bundle with fixes that were ported to this Ray."
    adapt = ported if IN_BUNDLE else f"Try `{apply} --adapt`."
    return {
        "patched": (f"Patched: {reports.fixes_and_fingerprint(status)}.", GREEN),
        "stock": (f"Stock: no fixes are applied. Run `{apply}`.", YELLOW),
        "partial": (
            "Partial: a run was interrupted, or a file or backup has changed since. "
            f"Finish with `{apply}` or `{command('revert')}`.",
            YELLOW,
        ),
        "skypilot": (f"Patched by SkyPilot. `{apply}` replaces those patches.", YELLOW),
        "unsupported": (f"Unsupported: the fixes do not know these files. {adapt}", RED),
        "modified": (f"Modified by hand. `{command('verify')}` lists every such file.", RED),
    }[status.state]
