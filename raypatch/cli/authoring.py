"""`edit`, `commit`, `capture` and `refresh`, and what the authoring commands share."""

from __future__ import annotations

import os
from collections.abc import Iterable

from raypatch.author.capture import capture
from raypatch.author.declaring import Description
from raypatch.author.refresh import refresh
from raypatch.author.saving import Saved
from raypatch.author.stock import INSTALLED, StockRays, absolute_source
from raypatch.author.work import Work, package_path
from raypatch.catalog.model import Fix
from raypatch.catalog.request import patch_folders, split_names
from raypatch.cli import options
from raypatch.cli.console import GREEN, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field
from raypatch.diffs.move import Conflict
from raypatch.errors import UsageError
from raypatch.files.names import name_of
from raypatch.target.interpreter import find_interpreter
from raypatch.target.locate import locate


def define_edit(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME", help="the fix")
    parser.add_argument(
        "files", metavar="FILE", nargs="*", default=[], help="such as ray/_private/worker.py"
    )
    add_places(parser)
    parser.handled_by(
        _edit, 'cd "$(raypatch edit my-fix ray/_private/worker.py --patches ~/fixes)"'
    )


def define_commit(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME", help="the fix")
    parser.add_argument(
        "--force",
        action="store_true",
        help="save even if the fix changed after `edit`, or a file was made executable",
    )
    add_description(parser)
    add_places(parser)
    parser.handled_by(_commit, 'raypatch commit my-fix -m "Retry on time-outs" --patches ~/fixes')


def define_capture(parser: Parser) -> None:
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


def define_refresh(parser: Parser) -> None:
    options.add_check(parser)
    add_places(parser)
    parser.handled_by(_refresh, "raypatch refresh --patches ./fixes")


def add_folder(parser: Parser) -> None:
    parser.add_argument(
        "--patches", metavar="DIR", action="append", default=[], help="your folder of fixes"
    )
    options.add_no_config(parser.add_argument)


def add_places(parser: Parser) -> None:
    add_folder(parser)
    parser.set_defaults(works_on_wheel=True)
    parser.add_argument(
        "--wheel",
        metavar="RAY",
        default=INSTALLED,
        help="take stock files from this wheel or release, not from an install",
    )


def add_description(parser: Parser) -> None:
    parser.add_argument("-m", "--reason", help="one line on why the fix is needed")
    parser.add_argument("--link", metavar="URL", help="its issue or pull request")
    parser.add_argument(
        "--optional", action="store_true", default=None, help="apply it only when --with names it"
    )
    add = parser.add_argument
    add("--group", metavar="NAME", action="append", help="add the fix to this group; repeatable")
    add("--advisory", metavar="ID", action="append", help="an advisory that it closes; repeatable")


def folder_of(arguments: Arguments) -> str:
    folders = patch_folders(arguments.patches)
    if not folders or not folders[-1]:
        raise UsageError(
            "No folder of fixes was named.",
            "Add --patches DIR, or name the folder in [tool.raypatch].",
        )
    return folders[-1]


def stock_rays(arguments: Arguments, console: Console) -> StockRays:
    return StockRays(find_interpreter(arguments.python), console.note)


def _work(arguments: Arguments) -> tuple[Work, str]:
    """The work folder, and the Ray that it is on: the one named now, or when it was begun."""
    work = Work(folder_of(arguments), name_given(arguments))
    if arguments.wheel:
        return work, absolute_source(arguments.wheel)
    notes = work.notes()
    return work, notes.wheel if notes else INSTALLED


def name_given(arguments: Arguments) -> str:
    return Description().given_to(Fix(arguments.name, "")).name


def _edit(arguments: Arguments, console: Console) -> int:
    work, wheel = _work(arguments)
    with stock_rays(arguments, console) as rays:
        survey = rays.survey(wheel)
        work.open(arguments.files, survey, wheel, rays)
        markers = work.markers(survey)
        new = [file for file in arguments.files if not survey.stock_hash(package_path(file))]
    if markers:
        console.warn("resolve these conflicts:" + "".join(f"\n  {each}" for each in markers))
    for file in new:
        console.warn(f"Ray {survey.release} has no {file}. If you create it, the fix adds it.")
    console.note(
        f"Edit the copies of Ray {survey.release}'s files, then run: {work.commit_command}"
    )
    console.data({"path": work.path})
    console.raw(os.fsencode(work.path) + b"\n")  # even with -q, since scripts read it
    return 0


def _commit(arguments: Arguments, console: Console) -> int:
    work, wheel = _work(arguments)
    with stock_rays(arguments, console) as rays:
        saved = work.commit(description_of(arguments), rays.survey(wheel), rays, arguments.force)
    show_saved(saved, console, {})
    return 0


def description_of(arguments: Arguments) -> Description:
    groups, ids = (names and split_names(names) for names in (arguments.group, arguments.advisory))
    return Description(arguments.reason or None, arguments.link, arguments.optional, groups, ids)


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


def show_saved(saved: Saved, console: Console, more: dict[str, object]) -> None:
    (release,), pairs = saved.row.releases, saved.row.pairs
    facts = {"ray": {"version": release}, "path": saved.path, "files": [p.path for p in pairs]}
    console.data({"name": saved.name, "saved": True, **facts, "warnings": saved.warnings, **more})
    console.say(f"Saved {saved.name} for Ray {release} in {saved.path}", GREEN)
    show_field(console, "files", [name_of(pair.path) for pair in pairs if pair.result])
    show_field(console, "deleted", [name_of(pair.path) for pair in pairs if not pair.result])
    for warning in saved.warnings:
        console.warn(warning)


def conflicts_to_json(conflicts: Iterable[Conflict]) -> list[dict[str, str]]:
    return [{"path": conflict.path, "reason": conflict.reason} for conflict in conflicts]


def _refresh(arguments: Arguments, console: Console) -> int:
    with stock_rays(arguments, console) as rays:
        folder = folder_of(arguments)
        stale, regenerated, warnings = refresh(folder, arguments.wheel, rays, check=arguments.check)
    facts = {"pairs": stale, "regenerated": regenerated, "warnings": warnings}
    console.data({"changed": bool(stale or regenerated), **facts})
    verb = "Would refresh" if arguments.check else "Refreshed"
    console.say(f"{verb} {count(len(stale), 'pair')}." if stale else "Every pair is up to date.")
    for name in stale:
        console.say(f"  {name}")
    for name in regenerated:
        console.say(f"Regenerated {name}")
    for warning in warnings:
        console.warn(warning)
    return int(arguments.check and bool(stale))
