"""`edit`: hand out copies of Ray's files, to start or amend a fix."""

import os

from raypatch.cli import authoring
from raypatch.cli.console import Console
from raypatch.cli.options import Arguments, Parser
from raypatch.desk.author.work import package_path


def define(parser: Parser) -> None:
    parser.add_value("name", "NAME", "the fix")
    parser.add_value("files", "FILE", "such as ray/_private/worker.py", nargs="*", default=[])
    authoring.add_places(parser)
    parser.handled_by(_edit, 'cd "$(raypatch edit my-fix ray/actor.py --patches ~/fixes)"')


def _edit(arguments: Arguments, console: Console) -> int:
    work, wheel = authoring.work_of(arguments)
    with authoring.stock_rays(arguments, console) as rays:
        survey = rays.survey(wheel)
        work.open(arguments.files, survey, wheel, rays)
        markers = work.markers(survey)
        new = [file for file in arguments.files if not survey.stock_hash(package_path(file))]
    if markers:
        console.warn("resolve these conflicts:" + "".join(f"\n  {each}" for each in markers))
    for file in new:
        console.warn(f"Ray {survey.release} has no {file}. If you create it, the fix adds it.")
    console.note(f"Edit these copies from Ray {survey.release}, then run: {work.commit_command}")
    console.data({"path": work.path})
    console.raw(os.fsencode(work.path) + b"\n")  # even with -q, since scripts read it
    return 0
