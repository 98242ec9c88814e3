"""`capture`: a fix from the hand edits in an installed Ray."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from raypatch.desk.author.declarations import Description
from raypatch.desk.author.draft import new_draft
from raypatch.desk.author.save import Saved
from raypatch.desk.author.work import package_path
from raypatch.desk.diffs.compare import compare
from raypatch.desk.folder.new_row import valid_path
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import (
    ModifiedError,
    PatchError,
    RaypatchError,
    UnsupportedError,
    UsageError,
    shell_word,
)
from raypatch.node.catalog.model import Pair, pairs_by_path
from raypatch.node.catalog.pairs import combined_edits, contents_with
from raypatch.node.diffs.combine import combine
from raypatch.node.diffs.model import invert, splice, split_lines
from raypatch.node.files.limits import INPUT_LIMIT
from raypatch.node.files.names import is_compiled, is_editors_own, name_of
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import MODIFIED, Survey
from raypatch.node.target.verify import verify_install


class Captured(NamedTuple):
    saved: Saved
    left_out: dict[str, str]
    """Why, by the name of a file that differs and that no fix can hold."""


def capture(
    name: str,
    files: Sequence[str],
    description: Description,
    folder: str,
    install: Install,
    rays: StockRays,
    *,
    wheel: str,
    force: bool,
) -> Captured:
    """With no `files`, it takes those that `verify` reports. Ray is left as it is."""
    survey = Survey(install)
    paths, left_out = _named(files, install, survey) if files else _edited(install, survey)
    if not paths:
        listed = "".join(f" {file} {why}." for file, why in left_out.items())
        raise UsageError(
            f"This Ray has no hand edit that a fix can hold.{listed}", "See `raypatch verify`."
        )
    own = [fix for fix in survey.state.fixes if fix.name == name]
    others = pairs_by_path(fix for fix in survey.state.fixes if fix.name != name)
    contents = dict(contents_with(own, survey.stock))
    for path in paths:
        _find_stock(path, survey, rays, wheel)
        contents[path] = _without_fixes(path, others.get(path, {}), survey, folder)
    draft = new_draft(
        folder, name, survey, description, "Hand edits", amends=bool(own), contents=contents
    )
    row = draft.row(survey)
    # The folder may have a later version of an applied fix, which this would replace.
    saved = draft.fix.row_for(survey.release, survey.stock_hash)
    if not (force or (own and saved and saved.results == own[0].row.results)):
        draft.require_free_name(row, survey)
    return Captured(draft.save(row, survey, rays), left_out)


def _named(
    files: Sequence[str], install: Install, survey: Survey
) -> tuple[list[str], dict[str, str]]:
    paths = [package_path(file, install.site) for file in files]
    for path in paths:
        if survey.file(path).state != MODIFIED:
            raise UsageError(
                f"{name_of(path)} was not edited by hand.",
                "`raypatch verify` lists those that were.",
            )
        if why := _obstacle(path, survey):
            raise PatchError(f"{name_of(path)} {why}.", "Leave it out. A fix changes text files.")
    return paths, {}


def _edited(install: Install, survey: Survey) -> tuple[list[str], dict[str, str]]:
    paths, left_out = [], {}
    for path, _ in verify_install(install).files:
        if not is_editors_own(path) or survey.stock_hash(path):
            why = _obstacle(path, survey)
            paths += [] if why else [path]
            left_out.update({name_of(path): why} if why else {})
    return paths, left_out


def _obstacle(path: str, survey: Survey) -> str:
    if is_compiled(path):
        return "is compiled, or has to be"
    try:
        seen = survey.file(valid_path(path))
    except (RaypatchError, OSError):
        return "is not a file that a fix can change"
    if b"\0" in (seen.content or b"") or survey.record.size(name_of(path)) > INPUT_LIMIT:
        return "is a binary file"
    return "" if seen.state == MODIFIED else "only lacks its fixes, which `apply` restores"


def _find_stock(path: str, survey: Survey, rays: StockRays, wheel: str) -> None:
    """A backup or an .orig file is used first. Whatever the source, RECORD's hash decides."""
    if not survey.file(path).stock_is_lost:
        return
    hint = "Name the wheel that this Ray was installed from, with --wheel."
    try:
        source = rays.survey(wheel or survey.release)
    except UnsupportedError as error:
        raise UnsupportedError(f"{name_of(path)} has no backup. {error.message}", hint) from error
    if not survey.offer_stock(path, source.tree.read(name_of(path))):
        raise ModifiedError(
            f"{name_of(path)} has no backup, and the one in {wheel or 'the index'} is not the "
            "file that was installed here.",
            hint,
        )


def _without_fixes(path: str, pairs: dict[str, Pair], survey: Survey, folder: str) -> bytes | None:
    """The file with its hand edits, and without the applied fixes, which are `pairs`."""
    content, stock = survey.file(path).content, split_lines(survey.stock(path))
    if not pairs:
        return content
    applied = combined_edits(pairs)
    patched = split_lines(splice(stock, applied))
    try:
        if content is not None and all(pair.stock and pair.result for pair in pairs.values()):
            by_hand = compare(patched, split_lines(content))
            return splice(patched, combine({"fixes": invert(applied), "hand": by_hand}, path))
    except PatchError:
        pass
    raise PatchError(
        f"The edit to {name_of(path)} changes lines of the applied fix {' or '.join(pairs)}.",
        f"Add it to that fix: raypatch capture {next(iter(pairs))} {shell_word(name_of(path))} "
        f"--patches {shell_word(folder)}",
    )
