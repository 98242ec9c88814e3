"""`hook install`, `hook remove` and `hook status`."""

from __future__ import annotations

from collections.abc import Sequence

from raypatch.cli import options
from raypatch.cli.console import GREEN, YELLOW, Console
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field, show_result
from raypatch.desk.ship.hook import find_hook, install_hook, read_hook, remove_hook
from raypatch.desk.ship.hook_problems import Problem, problems_of
from raypatch.node import operations
from raypatch.node.target.hook_settings import HookSettings, read_settings
from raypatch.node.target.interpreter import find_interpreter


def define(parser: Parser) -> None:
    command = parser.subcommand_adder()
    install = command("install", "apply the fixes now, and again after each reinstall of Ray")
    options.add_strictness(
        install, "fail `import ray` if it cannot be patched (the default)", "only warn then"
    )
    options.add_force(install)
    options.add_no_trial(install)
    options.add_selection(install)
    install.handled_by(_install_hook, "raypatch hook install")
    remove = command("remove", "remove the hook, and leave Ray's files as they are")
    remove.handled_by(_remove_hook, "raypatch hook remove")
    status = command("status", "exit 0 only if the hook is installed and can restore the fixes")
    options.add_selection(status)
    status.handled_by(_hook_status, "raypatch hook status", "raypatch hook status --defaults")
    parser.epilog = "example:\n  raypatch hook install"


def _install_hook(arguments: Arguments, console: Console) -> int:
    options.warn_of_uncommitted(arguments.flags, console)
    change = operations.change_for(arguments.flags, arguments.python)
    change = change._replace(force=arguments.force, trial=not arguments.no_trial)
    result = install_hook(change, strict=arguments.strict is not False)
    show_result(result._replace(hook_change=None), console, check=False)
    _show_hook(change.install.site, read_settings(change.install.site), console)
    return 0


def _remove_hook(arguments: Arguments, console: Console) -> int:
    site = remove_hook(find_interpreter(arguments.python))
    console.data({"installed": False, "changed": bool(site)})
    done = f"Removed the hook from {site}. Ray's files were not changed."
    console.say(done if site else "The hook is not installed. Nothing changed.", GREEN)
    return 0


def _hook_status(arguments: Arguments, console: Console) -> int:
    interpreter = find_interpreter(arguments.python)
    site = find_hook(interpreter)
    if site is None:
        console.data({"installed": False})
        console.say("The hook is not installed.", YELLOW)
        return 1
    hook = read_hook(site, interpreter)
    problems = problems_of(site, hook, interpreter, arguments.flags)
    _show_hook(site, hook, console, problems)
    return int(bool(problems))


def _show_hook(
    site: str, hook: HookSettings, console: Console, problems: Sequence[Problem] = ()
) -> None:
    listed = [problem._asdict() for problem in problems]
    facts = {key: getattr(hook, key) for key in ("strict", "fixes", "trial", "patches")}
    console.data({"installed": True, "site": site, **facts, "problems": listed})
    console.say(f"The hook is installed in {site}", YELLOW if problems else GREEN)
    show_field(console, "restores", hook.fixes)
    show_field(console, "when", "`import ray` finds Ray unpatched, as after a reinstall")
    show_field(console, "or else", ["the import fails (strict)" if hook.strict else "it warns"])
    for problem in problems:
        console.say(problem.message, YELLOW)
        console.say(f"  {problem.hint}")
