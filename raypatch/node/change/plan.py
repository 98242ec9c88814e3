"""Decide what must change for Ray to be stock plus exactly the selected fixes.

Nothing here writes, or starts a program. An install and a wheel get the same plan.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from raypatch.errors import ModifiedError
from raypatch.node.catalog.builtin import security_fixes
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import UNAFFECTED, UPSTREAM, USER, Pair, Resolved, pairs_by_path
from raypatch.node.catalog.request import Selection
from raypatch.node.catalog.selection import resolve_all
from raypatch.node.change.adoption import adopted
from raypatch.node.files.names import name_of
from raypatch.node.target.kept_selection import selection_in_force
from raypatch.node.target.results import Result, Status
from raypatch.node.target.state import State
from raypatch.node.target.status import is_in_order, watched_paths
from raypatch.node.target.survey import MODIFIED, Seen, Survey


class Target(NamedTuple):
    seen: Seen
    pairs: Mapping[str, Pair]
    """By the name of their fix. With none, the file goes back to stock."""
    in_place: bool
    """The file is known to hold what it should."""

    @property
    def backup_hash(self) -> str | None:
        """The hash that its backup should have."""
        return self.seen.stock_hash if self.pairs else None


class Plan(NamedTuple):
    selection: Selection
    fixes: tuple[Resolved, ...]
    """The selected fixes that this Ray needs, loaded."""
    left_out: tuple[Resolved, ...]
    removed: tuple[str, ...]
    targets: tuple[Target, ...]
    is_done: bool
    """Ray's files, their backups and RECORD are as they should be."""
    is_new_request: bool
    """The state records another request than this one."""

    @property
    def identity(self) -> object:
        return _identity(self.fixes)

    @property
    def declared(self) -> tuple[str, ...]:
        return tuple(fix.name for fix in self.left_out if fix.row.is_declared)

    def left_out_as(self, outcome: str) -> tuple[str, ...]:
        return tuple(fix.name for fix in self.left_out if fix.row.outcome == outcome)

    def result(self, status: Status, survey: Survey) -> Result:
        adapted = [fix for fix in self.fixes if fix.row.adapted]
        return Result(
            changed=not self.is_done,
            status=status,
            fixes=tuple(fix.name for fix in self.fixes),
            upstream=self.left_out_as(UPSTREAM),
            removed=self.removed,
            kept=self.selection.kept,
            unaffected=self.left_out_as(UNAFFECTED),
            declared=self.declared,
            adapted=tuple(fix.name for fix in adapted),
            unproven=tuple(fix.name for fix in adapted if not fix.row.checked),
            deleted=tuple(p.path for fix in self.fixes for p in fix.pairs if p.result is None),
            left_open=self._left_open(survey) if self.selection.fixes else (),
            recorded=self.is_done and self.is_new_request,
        )

    def _left_open(self, survey: Survey) -> tuple[str, ...]:
        closing = [fix for fix in security_fixes() if fix.advisories]
        others = [fix for fix in closing if fix.name not in self.selection.fixes]
        found = filter(None, (fix.resolve(survey.release, survey.stock_hash) for fix in others))
        return tuple(name for each in found if each.pairs for name in each.fix.advisories)


def make_plan(survey: Survey, selection: Selection, *, force: bool = False) -> Plan:
    state, selection = survey.state, selection_in_force(selection, survey)
    resolved = resolve_all(selection.fixes, survey.release, survey.stock_hash)
    fixes = tuple(load([fix for fix in resolved if fix.pairs], survey.stock))
    wanted, applied = pairs_by_path(fixes), pairs_by_path(state.fixes)
    files = survey.files(wanted if wanted or state.files else watched_paths(survey))
    if any(seen.state == MODIFIED for seen in files):
        files = [adopted(s, wanted.get(s.path, {}), applied.get(s.path, {}), survey) for s in files]
    for seen in files:
        _check_replaceable(survey, seen, force)
    targets = tuple(
        _target(seen, wanted.get(seen.path, {}), applied.get(seen.path, {}), state)
        for seen in files
    )
    is_same = _identity(fixes) == _identity(state.fixes) and all(t.in_place for t in targets)
    is_done = is_same and is_in_order(survey, files)
    removed = tuple(fix.name for fix in state.fixes if fix.name not in selection.fixes)
    left_out = tuple(fix for fix in resolved if not fix.pairs)
    is_new_request = bool(state.files) and _as_recorded(selection) != _as_recorded(state)
    return Plan(selection, fixes, left_out, removed, targets, is_done, is_new_request)


def _as_recorded(asked: Selection | State) -> object:
    """The request counts only if a later run would keep it."""
    return (asked.request and asked.request.to_json(), asked.adapted) if asked.pinned else None


def _check_replaceable(survey: Survey, seen: Seen, force: bool) -> None:
    if seen.stock_is_lost:
        raise survey.lost(seen)
    if seen.state == MODIFIED and not force:
        what = "is missing" if seen.content is None else "was edited by hand"
        raise ModifiedError(
            f"{name_of(seen.path)} {what}: it is neither stock nor what raypatch wrote.",
            "Add --force to save the edit and replace the file, or make it a fix with `capture`.",
        )


def _target(
    seen: Seen, pairs: Mapping[str, Pair], applied: Mapping[str, Pair], state: State
) -> Target:
    results = sorted(str(pair.result) for pair in pairs.values())
    if len(pairs) <= 1:
        wanted = next((pair.result for pair in pairs.values()), seen.stock_hash)
        in_place = seen.content_hash == wanted
    else:
        # A combination's hash is known only after rendering, unless we wrote that one last.
        as_before = results == sorted(str(pair.result) for pair in applied.values())
        in_place = as_before and seen.content_hash == state.files[seen.path].result
    return Target(seen, pairs, in_place)


def _identity(fixes: Sequence[Resolved]) -> set[tuple[str, str, str | None]]:
    """With the advisories, since `audit` reads those of a user's fix from the state."""
    claims = {(f.name, "", name) for f in fixes if f.origin == USER for name in f.fix.advisories}
    return {(fix.name, pair.path, pair.result) for fix in fixes for pair in fix.pairs} | claims
