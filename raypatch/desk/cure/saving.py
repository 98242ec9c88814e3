"""Save a proven port as a fix, or hand an unfinished one out in the work folder."""

from __future__ import annotations

import os
from collections.abc import Sequence
from difflib import diff_bytes, unified_diff
from pathlib import Path

from raypatch.desk.author.declarations import Description
from raypatch.desk.author.draft import Draft, new_draft
from raypatch.desk.author.save import Saved, save_fix
from raypatch.desk.author.work import Work
from raypatch.desk.checks.run import check_hash
from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.cure.graft import graft
from raypatch.desk.cure.mergers import with_markers
from raypatch.desk.diffs.merge import marked, marker_lines
from raypatch.desk.diffs.move import Conflict
from raypatch.desk.folder.store import known_fixes
from raypatch.desk.output import whole_file
from raypatch.desk.source.source import Source
from raypatch.desk.stock.rays import INSTALLED, StockRays
from raypatch.errors import UsageError
from raypatch.node.catalog.formats.folder import CHECK_FILE
from raypatch.node.catalog.model import CheckNeeds, Contents
from raypatch.node.diffs.model import split_lines
from raypatch.node.files.names import name_of
from raypatch.node.target.survey import Survey

_RELEASES = "https://github.com/ray-project/ray/releases/tag/ray-"


def require_free(work: Work) -> None:
    if work.name in known_fixes(work.folder).fixes or os.path.isdir(work.path):
        message = f"There is a fix named {work.name} already, or work on one in {work.folder}."
        raise UsageError(message, "Choose another name with --name.")


def draft_of(work: Work, survey: Survey, what: str, origin: str, contents: Contents) -> Draft:
    """`origin` is the release that the lines come from."""
    reason = f"Makes {what} pass, as it does on Ray {origin}, whose lines it has (Apache-2.0)"
    description = Description(link=f"{_RELEASES}{origin}")
    return new_draft(work.folder, work.name, survey, description, reason, False, contents)


def save(draft: Draft, survey: Survey, check: bytes, is_checked: bool, scratch: str) -> Saved:
    """`is_checked` says that the check has shown the defect on this Ray, and then its cure."""
    fix, row = draft.fix, draft.row(survey)
    if check:
        fix = fix._replace(check_needs=CheckNeeds(starts_cluster=True))
        Path(scratch, CHECK_FILE).write_bytes(check)
        proof = check_hash(fix._replace(check=f"{scratch}/{CHECK_FILE}"))
        row = row._replace(checked=proof if is_checked else "")
    with StockRays(survey.tree.interpreter, lambda text: None) as rays:
        saved = save_fix(draft.folder, fix, row, survey, rays, is_proven=True)
    if check:
        with whole_file(f"{saved.path}/{CHECK_FILE}") as stream:
            stream.write(check)
    return saved


def hand_out(
    work: Work,
    what: str,
    found: Sequence[Change],
    difference: Difference,
    ray: Source,
    survey: Survey,
) -> None:
    """A change with no place in this Ray is put at the end of its file, as a conflict."""
    paths = {*graft(found, difference, ray, with_markers).contents, *survey.state.files}
    stock = ray.changed({path: survey.stock(path) for path in paths})
    grafted = graft(found, difference, stock, with_markers)
    contents = dict(grafted.contents)
    for change in grafted.unmade if contents else grafted.taken:
        path = (change.old or change.new).path
        conflict = marked([], split_lines(change.before), split_lines(change.after))
        contents[path] = (contents.get(path) or stock.read(path) or b"") + b"".join(conflict)
    marked_paths = [path for path, text in contents.items() if marker_lines(text, stock.read(path))]
    conflicts = [Conflict(path, "it differs in this Ray") for path in marked_paths]
    draft = draft_of(work, survey, what, difference.new.release, contents)
    work.open_draft(draft, conflicts, survey, INSTALLED)


def diff_of_changes(changes: Sequence[Change]) -> str:
    return "".join(_diff(f"{name_of(c.new.path)} {c.new.name}", c.before, c.after) for c in changes)


def diff_of_files(contents: Contents, survey: Survey) -> str:
    return "".join(_diff(name_of(p), survey.stock(p), contents[p]) for p in sorted(contents))


def _diff(label: str, before: bytes | None, after: bytes | None) -> str:
    names = label.encode(), label.encode()
    lines = diff_bytes(unified_diff, split_lines(before), split_lines(after), *names)
    return b"".join(lines).decode(errors="replace")
