"""`bundle`, `wheel` and `hook`."""

from __future__ import annotations

from collections.abc import Sequence

from raypatch.author.saving import spans_of
from raypatch.author.serving import lost_release_warnings
from raypatch.catalog.coverage import served_releases
from raypatch.catalog.request import patch_folders
from raypatch.cli import options
from raypatch.cli.console import GREEN, YELLOW, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field, show_left_out, show_result
from raypatch.errors import shell_word
from raypatch.files.output import whole_file
from raypatch.files.reading import sha256
from raypatch.ship.bundle import SIZE_GOAL, build_bundle
from raypatch.ship.hook.install import Hook, install_hook, read_hook, remove_hook
from raypatch.ship.hook.problems import Problem, problems_of
from raypatch.ship.wheel import build_wheel
from raypatch.target.interpreter import find_interpreter
from raypatch.target.locate import locate
from raypatch.target.wheelfile import open_wheel


def define_bundle(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the file to write")
    options.add_selection(parser)
    parser.handled_by(
        _bundle, "raypatch bundle --patches ./fixes -o raypatch.pyz", "python raypatch.pyz apply"
    )


def define_wheel(parser: Parser) -> None:
    parser.add_argument("wheel", metavar="RAY_WHEEL", help="a Ray wheel, as from `pip download`")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="where to write it")
    parser.set_defaults(works_on_wheel=True)
    options.add_engine(parser)
    options.add_selection(parser)
    parser.handled_by(_wheel, "raypatch wheel ray-2.9.3-*.whl -o dist")


def define_hook(parser: Parser) -> None:
    command = parser.subcommand_adder()
    install = command("install", "apply the fixes now, and again after each reinstall of Ray")
    install.add_argument(
        "--strict", action="store_true", help="fail `import ray` if it cannot be patched"
    )
    options.add_no_trial(install)
    options.add_selection(install)
    install.handled_by(_install_hook, "raypatch hook install --strict")
    remove = command("remove", "remove the hook, and leave Ray's files as they are")
    remove.handled_by(_remove_hook, "raypatch hook remove")
    status = command("status", "exit 0 only if the hook is installed and can restore the fixes")
    options.add_selection(status)
    status.handled_by(_hook_status, "raypatch hook status", "raypatch hook status --with security")
    parser.epilog = "example:\n  raypatch hook install"


def _bundle(arguments: Arguments, console: Console) -> int:
    selection = options.selected(arguments, console)
    bundle = build_bundle(selection)
    with whole_file(arguments.output, 0o777) as stream:
        stream.write(bundle)
    names, fixes = sorted(selection.fixes), selection.fixes.values()
    releases = served_releases(fixes)
    folders = patch_folders(arguments.patches)
    warnings = lost_release_warnings(fixes, folders[-1]) if folders else []
    facts = {
        "size": len(bundle),
        "sha256": sha256(bundle),
        "fixes": names,
        "releases": releases,
        "warnings": warnings,
    }
    console.data({"path": arguments.output, **facts})
    size = f"{len(bundle) / 1024:,.0f} KiB"
    console.say(f"Wrote {arguments.output}: {count(len(names), 'fix')}, {size}.", GREEN)
    show_field(console, "fixes", names)
    show_field(console, "for Ray", spans_of(releases, fixes))
    show_field(console, "on a node", [f"python {shell_word(arguments.output)} apply"])
    for warning in warnings:
        console.warn(warning)
    if len(bundle) > SIZE_GOAL:
        console.warn(f"at {size}, it may not fit a ConfigMap. `raypatch wheel` has no such limit.")
    return 0


def _wheel(arguments: Arguments, console: Console) -> int:
    selection = options.selected(arguments, console)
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


def _install_hook(arguments: Arguments, console: Console) -> int:
    selection = options.selected(arguments, console)
    install = locate(find_interpreter(arguments.python))
    hook, result = install_hook(
        install, selection, strict=arguments.strict, trial=not arguments.no_trial
    )
    show_result(result, console, check=False)
    _show_hook(hook, console)
    return 0


def _remove_hook(arguments: Arguments, console: Console) -> int:
    site = remove_hook(find_interpreter(arguments.python))
    console.data({"installed": False, "changed": bool(site)})
    done = f"Removed the hook from {site}. Ray's files were not changed."
    console.say(done if site else "The hook is not installed. Nothing changed.", GREEN)
    return 0


def _hook_status(arguments: Arguments, console: Console) -> int:
    interpreter = find_interpreter(arguments.python)
    selection = options.selected(arguments, console)
    hook = read_hook(interpreter)
    if hook is None:
        console.data({"installed": False})
        console.say("The hook is not installed.", YELLOW)
        return 1
    problems = problems_of(hook, interpreter, selection)
    _show_hook(hook, console, problems)
    return int(bool(problems))


def _show_hook(hook: Hook, console: Console, problems: Sequence[Problem] = ()) -> None:
    listed = [problem._asdict() for problem in problems]
    console.data({"installed": True, **hook._asdict(), "problems": listed})
    console.say(f"The hook is installed in {hook.site}", YELLOW if problems else GREEN)
    show_field(console, "restores", hook.fixes)
    show_field(
        console, "when", ["`import ray` finds Ray unpatched: after a reinstall, or a revert"]
    )
    show_field(console, "or else", ["the import fails (strict)" if hook.strict else "it warns"])
    for problem in problems:
        console.say(problem.message, YELLOW)
        console.say(f"  {problem.hint}")
