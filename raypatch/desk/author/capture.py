"""`capture`: a fix from the hand edits in an installed Ray."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.author.declarations import Description
from raypatch.desk.author.draft import new_draft
from raypatch.desk.author.save import Saved, save_fix
from raypatch.desk.author.work import package_path
from raypatch.desk.diffs.compare import compare
from raypatch.desk.stock.rays import StockRays
from raypatch.errors import ModifiedError, PatchError, UnsupportedError, UsageError
from raypatch.node.catalog.model import Pair, pairs_by_path
from raypatch.node.catalog.pairs import combine, combined_edits, contents_with
from raypatch.node.diffs.model import invert, splice, split_lines
from raypatch.node.files.names import is_library, name_of, vendored_folder
from raypatch.node.hints import command
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import MODIFIED, Survey
from raypatch.node.target.verify import EDITORS_OWN, capture_obstacle, verify_install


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
    wheel: str,
    force: bool,
) -> Captured:
    """With no `files`, it takes those that `verify` reports. Ray is left as it is."""
    survey = Survey(install)
    paths, left_out = _to_capture(files, install, survey)
    own = [fix for fix in survey.state.fixes if fix.name == name]
    others = pairs_by_path(fix for fix in survey.state.fixes if fix.name != name)
    contents = dict(contents_with(own, survey.stock))
    for path in paths:
        _find_stock(path, survey, rays, wheel)
        contents[path] = _hand_edit(path, others.get(path, {}), survey, folder)
    draft = new_draft(folder, name, survey, description, "Hand edits", bool(own), contents)
    row = draft.row(survey)
    # The folder may have a later version of an applied fix, which this would replace.
    saved = draft.fix.row_for(survey.release, survey.stock_hash)
    if not (force or (own and saved and saved.results == own[0].row.results)):
        draft.require_free_name(row, survey)
    return Captured(save_fix(folder, draft.fix, row, survey, rays, force=force), left_out)


def _to_capture(
    files: Sequence[str], install: Install, survey: Survey
) -> tuple[list[str], dict[str, str]]:
    """The paths, and why each other file that differs is left out."""
    differing = [file.path for file in verify_install(install).files]
    named = [package_path(file, install.site) for file in files]
    # Text that goes with a library is no use without it, and `revert` could not restore that.
    vendored = set(map(vendored_folder, named)) - {""}
    for path in filter(is_library, differing):
        if not named or vendored_folder(path) in vendored:
            raise PatchError(
                f"{name_of(path)} differs too. It is a library, so a fix would be incomplete.",
                "A fix cannot upgrade a package that Ray bundles. To have Ray use the installed "
                "copies, run `apply --with unbundle --force`. If your edits do not "
                f"depend on that library, name their files. Otherwise: {install.reinstall_hint()}",
            )
    obstacles = {path: capture_obstacle(path, survey) for path in named or differing}
    hint = f"`{command('verify')}` says what differs, and what to do about it."
    for path in named:
        if survey.file(path).state != MODIFIED:
            raise UsageError(f"{name_of(path)} was not edited by hand.", hint)
        if why := obstacles[path]:
            raise PatchError(f"{name_of(path)} {why}.", "Leave it out. A fix changes text files.")
    paths = [path for path, why in obstacles.items() if not why]
    left_out = {name_of(p): why for p, why in obstacles.items() if why not in ("", EDITORS_OWN)}
    if not paths:
        listed = "".join(f" {file} {why}." for file, why in left_out.items())
        raise UsageError(f"This Ray has no hand edit that a fix can hold.{listed}", hint)
    return paths, left_out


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


def _hand_edit(path: str, pairs: dict[str, Pair], survey: Survey, folder: str) -> bytes | None:
    try:
        return without_fixes(path, survey.file(path).content, pairs, survey)
    except PatchError as error:
        again = command("capture", next(iter(pairs)), name_of(path), "--patches", folder)
        raise PatchError(error.message, f"Add it to that fix: {again}") from error


def without_fixes(
    path: str, content: bytes | None, pairs: dict[str, Pair], survey: Survey
) -> bytes | None:
    """An edited file with its edits, and without the applied fixes, which are `pairs`."""
    if not pairs:
        return content
    applied = combined_edits(pairs)
    patched = split_lines(splice(split_lines(survey.stock(path)), applied))
    with suppress(PatchError):
        if content is not None and all(pair.stock and pair.result for pair in pairs.values()):
            edits = compare(patched, split_lines(content))
            return splice(patched, combine({"fixes": invert(applied), "edits": edits}, path))
    message = f"The edit to {name_of(path)} changes lines of the applied fix {' or '.join(pairs)}."
    raise PatchError(message, "Leave that fix out.")
