"""A fix for one Ray that `commit`, `import` or `capture` is about to save."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from raypatch.desk.author.declarations import Description
from raypatch.desk.folder.new_row import new_row
from raypatch.desk.folder.store import known_fixes
from raypatch.desk.port.coverage import port_command
from raypatch.errors import PatchError, UnsupportedError, UsageError
from raypatch.node.catalog import model
from raypatch.node.catalog.formats.fix_json import fix_from_json, fix_to_json
from raypatch.node.catalog.formats.folder import check_in
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import Contents, Fix, Resolved, Row
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.catalog.validation import check_path
from raypatch.node.files.documents import member, strings
from raypatch.node.target.survey import Survey


class Draft(NamedTuple):
    folder: str
    fix: Fix
    contents: Contents
    """What each of its files is to hold."""
    amends: bool
    """It builds on the fix of that name, and does not start afresh."""
    relies_on: tuple[str, ...] = ()

    def with_changes(self, contents: Contents, relies_on: Iterable[str]) -> Draft:
        """`relies_on` are the files in which Ray had part of the change already."""
        contents = {**self.contents, **contents}
        return self._replace(contents=contents, relies_on=(*self.relies_on, *relies_on))

    def row(self, survey: Survey) -> Row:
        row = new_row(self.fix.name, self.contents, survey, self.relies_on)
        if not row.pairs:
            message = f"With this change, {self.fix.name} would leave every file stock."
            raise PatchError(message, "To remove a fix, use `drop`.")
        return row

    def require_free_name(self, row: Row | None, survey: Survey) -> None:
        before = self.fix.row_for(survey.release, survey.stock_hash)
        if before and not before.is_outdated and (row is None or before.results != row.results):
            raise UsageError(
                f"{self.folder} already has a different fix named {self.fix.name} "
                f"for Ray {survey.release}.",
                "Choose another name, or add --force to replace it. `import --amend` adds to it.",
            )

    def to_json(self) -> dict[str, Any]:
        return {"fix": fix_to_json(self.fix), "amends": self.amends, "relies_on": self.relies_on}

    @staticmethod
    def from_json(entry: Any, folder: str, name: str, survey: Survey, contents: Contents) -> Draft:
        """Raises ValueError."""
        said = fix_from_json(member(entry, "fix", dict), name, model.USER)
        given = Description(said.reason, said.link, said.optional, said.groups, said.advisories)
        draft = new_draft(folder, name, survey, given, "", member(entry, "amends", bool), contents)
        return draft._replace(relies_on=strings(entry, "relies_on", check_path))


def new_draft(
    folder: str,
    name: str,
    survey: Survey,
    description: Description,
    reason: str,
    amends: bool,
    contents: Contents | None = None,
) -> Draft:
    """`reason` is for a fix that has none. With no `contents`, it starts as the fix is now."""
    fix = known_fixes(folder).fixes.get(name)
    if amends and contents is None:
        contents = _contents_of(fix, name, folder, survey)
    if fix is None or not (amends or fix.origin == model.USER):
        fix = Fix(name, "")
    row = fix.row_for(survey.release, survey.stock_hash) if amends else None
    # Changing a built-in fix replaces it. Finishing its port only adds a row.
    if fix.origin == model.BUILTIN and (row is None or not row.pairs or row.ported):
        fix = fix._replace(origin=model.PORTED)
    elif fix.origin == model.BUILTIN:
        fix = fix._replace(origin=model.USER, advisories=(), check_needs=model.CheckNeeds())
    if fix.origin == model.USER:
        fix = fix._replace(check=check_in(folder, name))
    if fix.reason in ("", name):
        fix = fix._replace(reason="".join(char if char.isprintable() else " " for char in reason))
    relies_on = row.relies_on if row else ()
    return Draft(folder, description.given_to(fix), contents or {}, amends, relies_on)


def _contents_of(fix: Fix | None, name: str, folder: str, survey: Survey) -> Contents:
    if fix is None:
        raise UsageError(f"{folder} has no fix named {name!r} to amend.", "Leave out --amend.")
    row = fix.row_for(survey.release, survey.stock_hash)
    if row is None or row.is_outdated:
        raise UnsupportedError(
            f"{name} is not yet made for Ray {survey.release}, so there is nothing to amend.",
            f"First run: {port_command(folder, name, [survey.release])}",
        )
    return contents_with(load([Resolved(fix, row)], survey.stock), survey.stock)
