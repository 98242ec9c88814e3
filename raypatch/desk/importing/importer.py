"""`import`: a fix from someone's diffs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.author.declarations import Description
from raypatch.desk.author.draft import Draft, new_draft
from raypatch.desk.author.save import Saved, UnprovenError, save_fix
from raypatch.desk.author.work import Work
from raypatch.desk.diffs.move import Conflict
from raypatch.desk.folder.store import known_fixes
from raypatch.desk.importing.forms.commits import read_diffs
from raypatch.desk.importing.inputs import Source
from raypatch.desk.importing.mapping import Mapped, map_diffs, without_folders
from raypatch.desk.importing.series import FileChange, Files, are_all_in, in_order
from raypatch.desk.port.decision import needed_by_checks
from raypatch.desk.port.proof import prove, untried_warning
from raypatch.desk.stock.environments import Environments
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import PatchError
from raypatch.node.catalog.model import Resolved, Row, Stock
from raypatch.node.files.names import name_of
from raypatch.node.target.survey import Survey


class Options(NamedTuple):
    name: str
    description: Description
    folder: str
    wheel: str
    """The Ray that the fix is for."""
    base: str | None = None
    """The Ray that the diffs were made against, if the user named it."""
    exclude: Sequence[str] = ()
    amend: bool = False
    force: bool = False


class Imported(NamedTuple):
    release: str
    left_out: dict[str, str]
    warnings: list[str]
    saved: Saved | None = None
    """None if this Ray has the change already, or if the work folder has it."""
    present: int = 0
    """How many hunks this Ray has already."""
    merged: bool = False
    work: Work | None = None
    """Set if a person must finish it, because of `conflicts` or of `problem`."""
    conflicts: Sequence[Conflict] = ()
    problem: str = ""


def import_diffs(sources: Sequence[Source], options: Options, rays: StockRays) -> Imported:
    survey = rays.survey(options.wheel)
    base = None if options.base is None else rays.survey(options.base)
    (changes, left_out, _), warnings, subject, is_log = _read(sources, options, survey, base)
    reason = subject or f"Imported from {os.path.basename(sources[0].name)}"
    name, folder = options.name, options.folder
    draft = new_draft(folder, name, survey, options.description, reason, options.amend)
    _recover_stock_files(changes, survey)

    def start(path: str) -> bytes | None:
        return draft.contents[path] if path in draft.contents else survey.stock(path)

    changes = in_order(changes, base.stock if base else start, is_log=is_log)
    files, is_merged = _applied(changes, start, base, warnings)
    is_merged = is_merged and not files.conflicts
    done = Imported(survey.release, left_out, warnings + files.warnings, merged=is_merged)
    if not files.conflicts and all(data == start(path) for path, data in files.changed.items()):
        return done
    draft = draft.with_changes(files.changed, files.present)
    work, problem = Work(options.folder, options.name), ""
    try:
        row = None if files.conflicts else draft.row(survey)
    except PatchError as error:
        if not is_merged:
            raise PatchError(f"{sources[0].name}: {error.message}", error.hint) from error
        row, problem = None, error.message
    if not (options.force or options.amend):
        draft.require_free_name(row, survey)
    if row:
        try:
            saved = _save(draft, row, options, rays, done)
        except UnprovenError as error:
            problem = error.problems
        else:
            work.discard_if_untouched()
            return done._replace(saved=saved, present=len(files.present))
    work.open_draft(draft, files.conflicts, survey, options.wheel)
    return done._replace(work=work, conflicts=files.conflicts, problem=problem)


def _save(draft: Draft, row: Row, options: Options, rays: StockRays, done: Imported) -> Saved:
    """A merge can be clean and still be wrong, so it gets every test, on any Ray."""
    survey = rays.survey(options.wheel)
    if done.merged:
        needed = needed_by_checks([draft.fix], known_fixes(options.folder), survey)
        with Environments(survey, rays, options.wheel) as environments:
            row, problems, is_untried, _ = prove(Resolved(draft.fix, row), needed, environments)
        if problems:
            raise UnprovenError(options.name, problems)
        if is_untried:
            done.warnings.append(untried_warning(options.name, survey.release))
    force = options.force
    return save_fix(
        options.folder, draft.fix, row, survey, rays, force=force, is_proven=done.merged
    )


def _read(
    sources: Sequence[Source], options: Options, survey: Survey, base: Survey | None
) -> tuple[Mapped, list[str], str, bool]:
    """Also gives warnings, the first mail's subject, and whether the input is one log."""
    found = [(source, read_diffs(source.data, source.name)) for source in sources]
    diffs = [(s.name, without_folders(diff, s.strip)) for s, each in found for diff in each.diffs]
    mapped = map_diffs(diffs, [survey, base] if base else [survey], options.exclude)
    if not mapped.changes:
        listed = ", ".join(f"{name} ({why})" for name, why in mapped.left_out.items())
        problem = f"every file is left out: {listed}" if listed else "this is only a cover letter"
        raise PatchError(f"{sources[0].name}:1: {problem}.", "There is nothing to backport.")
    warnings = [warning for _, each in found for warning in each.warnings]
    warnings += [f"--exclude {glob} matches no file of the diff." for glob in mapped.unused_globs]
    subject = next((each.subject for _, each in found if each.subject), "")
    return mapped, warnings, subject, len(found) == 1 and found[0][1].is_log


def _recover_stock_files(changes: Sequence[FileChange], survey: Survey) -> None:
    """The diff may be of an edit to the installed file. Taking it back out then gives stock."""
    lost = [change for change in changes if survey.file(change.path).stock_is_lost]
    files = Files(lambda path: survey.file(path).content, is_base=True)
    with suppress(PatchError):
        files.apply_all([change.reversed() for change in reversed(lost)])
    for path, content in files.changed.items():
        survey.offer_stock(path, content)


def _applied(
    changes: Sequence[FileChange], start: Stock, base: Survey | None, warnings: list[str]
) -> tuple[Files, bool]:
    """The files with the changes, and whether it took a merge to get them."""
    if base:
        made, rest = _on_base(changes, base.stock)
        if made.changed:
            merged = Files(start).merge_from(made).apply_all(rest)
            paths = {*made.changed, *made.origins.values()}
            is_base = all(start(path) == base.stock(path) == made.stock(path) for path in paths)
            if is_base and not rest:
                return merged, False
            with suppress(PatchError):  # a miscounted hunk may be understood only on its base
                moved = Files(start).apply_all(changes)
                if not moved.conflicts and (merged.conflicts or merged.changed == moved.changed):
                    return moved, False
            if names := ", ".join(dict.fromkeys(name_of(change.path) for change in rest)):
                warnings.append(f"{names}: hunks that do not fit {base.release} were not merged.")
            return merged, True
        warnings.append(f"the diff does not fit Ray {base.release}, so nothing was merged.")
    files = Files(start).apply_all(changes)
    return Files(start) if files.conflicts and are_all_in(changes, start) else files, False


def _on_base(changes: Sequence[FileChange], stock: Stock) -> tuple[Files, list[FileChange]]:
    """The base with the changes that fit it, and the rest. It may have some of them already."""
    made = Files(stock, is_base=True).apply_all(changes)
    if not (made.conflicts or made.present):
        return made, []
    before = Files(stock, is_base=True)
    for change in reversed(changes):
        before.apply_what_fits(change.reversed())
    made = Files(before.get, is_base=True)
    return made, list(filter(None, map(made.apply_what_fits, changes)))
