"""`import`: make a fix from diffs."""

from __future__ import annotations

from raypatch.desk.author.work import Work
from raypatch.desk.commands import authoring
from raypatch.desk.importing.importer import Imported, Options, import_diffs
from raypatch.desk.importing.inputs import read_sources
from raypatch.errors import PatchError, UsageError
from raypatch.node.commands.console import YELLOW, Console, count
from raypatch.node.commands.options import Arguments, Parser
from raypatch.node.commands.reports import show_field


def define(parser: Parser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="diffs in order, a quilt folder, or - for stdin")
    add("--name", required=True, help="the fix to write")
    add("--force", action="store_true", help="replace a fix of that name")
    add("--amend", action="store_true", help="add the diff to the fix of that name")
    add(
        "--from",
        dest="base",
        metavar="RAY",
        help="the release or wheel that the diff was written for, to merge from",
    )
    add("--exclude", metavar="GLOB", action="append", default=[], help="leave these files out")
    authoring.add_description(parser)
    authoring.add_places(parser)
    parser.handled_by(
        _import, "raypatch import 12345.patch --name my-fix --from 2.40.0 --patches ./fixes"
    )


def _import(arguments: Arguments, console: Console) -> int:
    if arguments.base == "":
        raise UsageError("--from is empty.", "Give it a release, such as 2.40.0, or a wheel.")
    options = Options(
        authoring.name_given(arguments),
        authoring.description_of(arguments),
        authoring.folder_of(arguments),
        arguments.wheel,
        arguments.base,
        arguments.exclude,
        arguments.amend,
        arguments.force,
    )
    sources, warnings = read_sources(arguments.files)
    with authoring.stock_rays(arguments, console) as rays:
        done = import_diffs(sources, options, rays)
    warnings += done.warnings
    for warning in warnings:
        console.warn(warning)
    facts = {"name": options.name, "left_out": list(done.left_out), "merged": done.merged}
    unsaved = {**facts, "saved": False, "warnings": warnings}
    if done.saved:
        authoring.show_saved(
            done.saved, console, {**facts, "warnings": [*warnings, *done.saved.warnings]}
        )
        show_field(console, "merged", [f"from Ray {options.base}"] * done.merged)
        present = f"this Ray has {count(done.present, 'hunk')} of it already"
        show_field(console, "upstream", [present] * bool(done.present))
    elif not done.work:
        console.data(unsaved)
        ray = f"With {options.name}, Ray" if options.amend else "Ray"
        console.say(f"{ray} {done.release} already has this change. No fix was written.", YELLOW)
        console.say("If you expected otherwise, the diff's old and new sides may be reversed.")
    for file, why in done.left_out.items():
        show_field(console, "left out", [f"{file} ({why})"])
    if not done.work:
        return 0
    more = {"work": done.work.path, "conflicts": authoring.conflicts_to_json(done.conflicts)}
    error = _unfinished(done, done.work, sources[0].name, options.base)
    return console.fail(error, {**unsaved, **more})


def _unfinished(done: Imported, work: Work, source: str, base: str | None) -> PatchError:
    finish = f"then run: {work.commit_command}"
    if done.problem:
        return PatchError(
            f"{source}: the change merged into Ray {done.release}, but was not saved. "
            + done.problem,
            f"Correct the copies in {work.path}, {finish}",
        )
    listed = "".join(f"\n  {conflict.summary}" for conflict in done.conflicts)
    merge = "Adding --from, with the release that the diff was made for, may merge these.\n  "
    return PatchError(
        f"{source}: {count(len(done.conflicts), 'conflict')} with Ray {done.release}:{listed}",
        f"{merge * (base is None)}The whole change is in {work.path}\n  "
        f"Resolve the conflict markers there, {finish}",
    )
