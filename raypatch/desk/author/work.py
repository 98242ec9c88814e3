"""`edit` and `commit`: write, amend or finish a fix on copies of stock files, in a work folder."""

from __future__ import annotations

import codecs
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from raypatch.desk.author.declarations import Description
from raypatch.desk.author.draft import Draft, new_draft
from raypatch.desk.author.notes import Notes, dump_notes, parse_notes
from raypatch.desk.author.save import Saved, save_fix
from raypatch.desk.diffs.merge import marker_lines
from raypatch.desk.diffs.move import Conflict
from raypatch.desk.folder.new_row import valid_path
from raypatch.desk.folder.store import changed, known_fixes, own_fixes, writing_in
from raypatch.desk.port.attempt import attempt, merged, missing_paths, sources
from raypatch.desk.stock.rays import StockRays, absolute_source
from raypatch.errors import PatchError, UsageError
from raypatch.node.catalog.formats.folder import WORK, uncommitted
from raypatch.node.catalog.loading import load_pair
from raypatch.node.catalog.model import APPLIES, Contents, Fix, Pair, Row
from raypatch.node.diffs.model import split_lines
from raypatch.node.files.names import is_compiled, is_editors_own, name_of, path_of
from raypatch.node.files.reading import digest, read_file, sha256
from raypatch.node.files.transaction import write_all
from raypatch.node.hints import command
from raypatch.node.target.survey import Survey


class Work(NamedTuple):
    folder: str
    name: str

    @property
    def path(self) -> str:
        return os.path.abspath(os.path.join(self.folder, WORK, self.name))

    @property
    def commit_command(self) -> str:
        return command("commit", self.name, "--patches", os.path.abspath(self.folder))

    def notes(self) -> Notes | None:
        data = read_file(self._notes_path) if os.path.isdir(self.path) else None
        try:
            return None if data is None else parse_notes(data)
        except ValueError as error:
            raise self._damaged(error) from error

    def open(self, files: Sequence[str], survey: Survey, wheel: str, rays: StockRays) -> None:
        """Hand out copies, with the fix as it stands. Copies that are out already stay."""
        notes = self._notes_for(survey)
        contents: dict[str, bytes | None] = {}
        if notes is None:
            tried = attempt(self._starting_row(survey), survey, self._fix().origin)
            tried = merged(tried, survey, rays) or tried
            contents = tried.contents
            notes = self._new_notes(contents, tried.conflicts, survey, wheel)
        paths = [package_path(file) for file in files]
        for path in paths:
            if path not in contents and path not in notes.files and survey.stock_hash(path):
                contents[path] = survey.stock(path)
        if not (contents or files or notes.files):
            hint = "After the fix's name, name the files to change, such as ray/_private/worker.py."
            raise UsageError(f"{self.name} is a new fix, and no file was named.", hint)
        self._write(notes, contents)
        for path in paths:
            os.makedirs(os.path.dirname(self._copy(path)), exist_ok=True)

    def open_draft(
        self, draft: Draft, conflicts: Sequence[Conflict], survey: Survey, wheel: str
    ) -> None:
        """Hand out what `import` could not finish."""
        self.discard_if_untouched()
        if os.path.isdir(self.path):
            message = f"The diff needs finishing by hand, but there is work on {self.name} already."
            raise UsageError(message, f"Commit that first, or choose another name. {self._discard}")
        notes = self._new_notes(draft.contents, conflicts, survey, wheel)
        self._write(notes._replace(draft=draft.to_json()), draft.contents)

    def discard_if_untouched(self) -> None:
        notes = self.notes()
        if notes and notes.handed_out == _digest_of(self._copies(notes)):
            self._remove()

    def markers(self, survey: Survey) -> list[str]:
        """Each conflict that is left, as FILE:LINE."""
        notes = self._notes_for(survey)
        return self._markers_in(self._copies(notes), survey) if notes else []

    def _markers_in(self, copies: Contents, survey: Survey) -> list[str]:
        found = []
        for path, copy in sorted(copies.items()):
            stock = survey.stock(path)
            copy = _without_editor_changes(path, copy, stock)
            numbers, lines = marker_lines(copy, stock), split_lines(copy)
            starts = [number for number in numbers if lines[number - 1].startswith(b"<")]
            found += [f"{self._copy(path)}:{number}" for number in starts or numbers[:1]]
        return found

    def commit(
        self, description: Description, survey: Survey, rays: StockRays, force: bool
    ) -> Saved:
        notes = self._notes_for(survey)
        if notes is None:
            begun = uncommitted(self.folder)
            hint = "Check --patches, or begin with `edit`."
            raise UsageError(
                f"There is no work on {self.name} in {os.path.abspath(self.folder)}.",
                f"There is on {', '.join(begun)}." if begun else hint,
            )
        copies = self._copies(notes)
        for path, handed_out in notes.unresolved.items():
            if force and not survey.stock_hash(path) and digest(copies.get(path)) == handed_out:
                copies[path] = None  # it only shows a change to a file that this Ray lacks
        if markers := self._markers_in(copies, survey):
            raise PatchError(
                "These conflict markers are left:" + "".join(f"\n  {each}" for each in markers),
                "At each, keep the right lines and delete the markers. Then commit again.",
            )
        contents = {p: _without_editor_changes(p, copies[p], survey.stock(p)) for p in copies}
        for path, content in contents.items():
            if is_compiled(path) and content != survey.stock(path):
                raise PatchError(
                    f"{name_of(path)} has to be compiled, so changing it would have no effect.",
                    "Undo the change to that copy. It needs a build of Ray, not a fix.",
                )
        if not force:
            self._check_nothing_is_lost(notes, copies, survey)
        draft = self._draft(notes, description, contents, survey)
        if all(content == survey.stock(path) for path, content in contents.items()):
            raise PatchError(
                f"The files in {self.path} are still stock, so there is no fix to save.",
                f"Edit them and commit again. {self._discard}",
            )
        saved = save_fix(self.folder, draft.fix, draft.row(survey), survey, rays, force=force)
        self._remove()
        return saved

    def _draft(
        self, notes: Notes, description: Description, contents: Contents, survey: Survey
    ) -> Draft:
        if notes.draft is not None:
            try:
                draft = Draft.from_json(notes.draft, self.folder, self.name, survey, contents)
            except ValueError as error:
                raise self._damaged(error) from error
            return draft._replace(fix=description.given_to(draft.fix))
        source = self._starting_row(survey)
        is_moved = not source.describes(survey.release, survey.stock_hash)
        present = attempt(source, survey, self._fix().origin).present if is_moved else {}
        amends = bool(source.pairs)
        draft = new_draft(self.folder, self.name, survey, description, self.name, amends, contents)
        return draft.with_changes({}, [*present, *source.relies_on])

    def _fix(self) -> Fix:
        """The fix as it stands, or a new one."""
        return known_fixes(self.folder).fixes.get(self.name) or Fix(self.name, reason=self.name)

    def _starting_row(self, survey: Survey) -> Row:
        """The row whose pairs the copies start with."""
        fix = self._fix()
        rows = sorted(sources(fix, survey), key=lambda row: bool(missing_paths(row, fix, survey)))
        return rows[0] if rows else Row((survey.release,), APPLIES, {})

    def _check_nothing_is_lost(self, notes: Notes, copies: Contents, survey: Survey) -> None:
        if notes.saved != self._saved(survey):
            message = f"{self.name} has changed in {self.folder} since these copies were made."
            raise PatchError(message, f"Add --force to replace it with them. {self._discard}")
        source = self._starting_row(survey)
        missing = missing_paths(source, self._fix(), survey)
        if missing and notes.draft is None:
            raise PatchError(
                f"The copies began as {self.name} for Ray {source.releases[0]}, which lacks what "
                f"this Ray may need in {', '.join(map(name_of, missing))}.",
                "Make those changes too, and add --force. Or import the diff again.",
            )
        # On some file systems, every file is executable.
        modes_tell = not os.access(self._notes_path, os.X_OK)
        for path, content in copies.items():
            copy = self._copy(path)
            stock = survey.stock(path)
            if path in notes.unresolved and _is_unresolved(content, stock, notes.unresolved[path]):
                raise PatchError(
                    f'{copy} still lacks the hunk that did not fit, or has a "=======" left over.',
                    "Finish the change there. If it is as you want it, add --force.",
                )
            made_executable = modes_tell and os.access(copy, os.X_OK)
            if made_executable and not survey.tree.is_executable(name_of(path)):
                hint = "Add --force to save it without that."
                raise PatchError(f"{copy} is executable, and a fix cannot set a file's mode.", hint)

    def _new_notes(
        self, contents: Contents, conflicts: Sequence[Conflict], survey: Survey, wheel: str
    ) -> Notes:
        unresolved = {conflict.path: digest(contents[conflict.path]) for conflict in conflicts}
        saved, source = self._saved(survey), absolute_source(wheel)
        return Notes(survey.release, source, [], unresolved, saved, _digest_of(contents))

    def _write(self, notes: Notes, contents: Contents) -> None:
        notes = notes._replace(files=sorted({*notes.files, *contents}))
        copies = {self._copy(path): data for path, data in contents.items() if data is not None}
        copies = {path: data for path, data in copies.items() if not os.path.lexists(path)}
        ours = {self._notes_path: dump_notes(notes), self._ignore_file: b"*\n"}
        with writing_in(self.folder):
            write_all([changed(copies), changed(ours)], self.folder)
            os.makedirs(self._copy(""), exist_ok=True)

    def _remove(self) -> None:
        shutil.rmtree(self.path)
        os.unlink(self._notes_path)
        with suppress(OSError):
            if not uncommitted(self.folder) and os.path.exists(self._ignore_file):
                os.unlink(self._ignore_file)
            os.rmdir(os.path.dirname(self.path))

    def _saved(self, survey: Survey) -> str:
        own = own_fixes(self.folder).get(self.name)
        row = own and own.row_for(survey.release, survey.stock_hash)
        is_listed = row and survey.release in row.releases
        return sha256(b"".join(map(_diff_of, row.pairs if row and is_listed else ())))

    @property
    def _notes_path(self) -> str:
        return os.path.join(os.path.dirname(self.path), f".{self.name}.json")

    @property
    def _ignore_file(self) -> str:
        return os.path.join(os.path.dirname(self.path), ".gitignore")

    @property
    def _discard(self) -> str:
        return f"To discard the work, delete {shlex.quote(self.path)}"

    def _copy(self, path: str) -> str:
        return f"{self.path}/{name_of(path)}"

    def _damaged(self, error: ValueError) -> PatchError:
        return PatchError(f"{self._notes_path} is damaged: {error}.", self._discard)

    def _notes_for(self, survey: Survey) -> Notes | None:
        notes = self.notes()
        if notes and notes.release != survey.release:
            message = f"The work on {self.name} is for Ray {notes.release}, not {survey.release}."
            raise UsageError(message, f"Name that Ray with --python or --wheel. {self._discard}")
        return notes

    def _copies(self, notes: Notes) -> dict[str, bytes | None]:
        paths = set(notes.files)
        for parent, folders, names in os.walk(self.path):
            links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
            for name in names + links:
                relative = os.path.relpath(os.path.join(parent, name), self.path)
                if is_editors_own(relative):
                    continue
                if not path_of(relative) or os.path.islink(os.path.join(parent, name)):
                    raise PatchError(
                        f"{self.path}/{relative} is a link, or lies outside ray/.",
                        "A fix changes text files under ray/. Move it or delete it.",
                    )
                paths.add(valid_path(path_of(relative)))
        return {path: read_file(self._copy(path)) for path in paths}


def package_path(file: str, site: str = "") -> str:
    """ray/_private/worker.py, with or without ray/ or python/ray/, as a path under Ray.

    With `site`, it may also be the path of an installed file.
    """
    if site and os.path.isdir(os.path.dirname(file) or "."):
        folder = os.path.relpath(os.path.realpath(os.path.dirname(file)), os.path.realpath(site))
        if path := path_of(f"{folder}/{os.path.basename(file)}"):
            return valid_path(path)
    return valid_path(re.sub(r"^(\./)?((python/)?ray/)?", "", file))


def _digest_of(contents: Contents) -> str:
    return sha256(ascii(sorted((path, digest(data)) for path, data in contents.items())).encode())


def _is_unresolved(content: bytes | None, stock: bytes | None, handed_out: str | None) -> bool:
    """raypatch 0.1 handed a conflict out with no markers. A rule may also underline a heading."""
    rules = (len(re.findall(rb"(?m)^={7}\r?$", data or b"")) for data in (content, stock))
    return digest(content) == handed_out or next(rules) > next(rules)


def _diff_of(pair: Pair) -> bytes:
    """The same whichever release's folder the pair is stored in, unless it was edited by hand."""
    try:
        return load_pair(pair, None).diff
    except PatchError:
        return read_file(pair.source("diff")) or b""


def _without_editor_changes(path: str, copy: bytes | None, stock: bytes | None) -> bytes | None:
    """A Python file without the BOM and the CRLFs that an editor added to the whole of it."""
    if copy is None or not stock or not path.endswith(".py"):
        return copy
    if copy.startswith(codecs.BOM_UTF8) and not stock.startswith(codecs.BOM_UTF8):
        copy = copy[len(codecs.BOM_UTF8) :]
    converted = b"\r" not in stock and copy.count(b"\r\n") == copy.count(b"\n")
    return copy.replace(b"\r\n", b"\n") if converted else copy
