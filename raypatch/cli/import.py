"""`import`: make a fix from diffs."""

from __future__ import annotations

from raypatch.cli import authoring
from raypatch.cli.console import YELLOW, Console, count
from raypatch.cli.options import Arguments, Parser
from raypatch.cli.reports import show_field
from raypatch.desk.author.work import Work
from raypatch.desk.importing.importer import Imported, Options, import_diffs
from raypatch.desk.importing.inputs import read_sources
from raypatch.errors import PatchError, UsageError


def define(parser: Parser) -> None:
    parser.add_value("files", "FILE", "diffs in order, a quilt folder, or - for stdin", nargs="+")
    parser.add_argument("--name", required=True, help="the fix to write")
    parser.add_switch("--force", "replace a fix of that name, or save one that fails its tests")
    parser.add_switch("--amend", "add the diff to the fix of that name")
    text = "the release or wheel that the diff was written for, or is first in, to merge from"
    parser.add_value("--from", "RAY", text, dest="base")
    parser.add_repeatable("--exclude", "GLOB", "leave these files out")
    authoring.add_description(parser)
    authoring.add_places(parser)
    example = "raypatch import 12345.patch --name my-fix --from 2.40.0 --patches ./fixes"
    parser.handled_by(_import, example)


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
    console.warn(*warnings)
    facts = {"name": options.name, "left_out": list(done.left_out), "merged": done.merged}
    unsaved = {**facts, "saved": False, "warnings": warnings}
    if done.saved:
        warnings = [*warnings, *done.saved.warnings]
        authoring.show_saved(done.saved, console, {**facts, "warnings": warnings})
        if done.merged:
            show_field(console, "merged", f"from Ray {options.base}")
        if hunks := done.present and count(done.present, "hunk"):
            show_field(console, "upstream", f"this Ray has {hunks} of it already")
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
        message = f"{source}: the change fits Ray {done.release}, but was not saved."
        hint = f"Correct the copies in {work.path}, {finish}"
        return PatchError(f"{message} {done.problem}", hint)
    listed = "".join(f"\n  {conflict.summary}" for conflict in done.conflicts)
    merge = "Adding --from, with the release that the diff was made for, may merge these.\n  "
    return PatchError(
        f"{source}: {count(len(done.conflicts), 'conflict')} with Ray {done.release}:{listed}",
        f"{'' if base else merge}The whole change is in {work.path}\n  "
        f"Resolve the conflict markers there, {finish}",
    )
