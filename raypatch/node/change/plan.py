"""Decide what must change for Ray to be stock plus exactly the selected fixes.

Nothing here writes, or starts a program. An install and a wheel get the same plan.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from raypatch.errors import ModifiedError
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import USER, Contents, Pair, Resolved, pairs_by_path
from raypatch.node.catalog.request import Request, Selection
from raypatch.node.catalog.selection import resolve_all
from raypatch.node.change.adoption import adopted
from raypatch.node.change.removal import Removal, plan_removal, refuse_changes_inside, stuck_fixes
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import digest
from raypatch.node.target.state import State, fingerprint_of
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
    request: Request
    """As the state is to hold it."""
    fixes: tuple[Resolved, ...]
    """The selected fixes that this Ray needs, loaded."""
    left_out: tuple[Resolved, ...]
    removed: tuple[str, ...]
    targets: tuple[Target, ...]
    is_done: bool
    """Ray's files, their backups and RECORD are as they should be."""
    is_new_request: bool
    """The state records another request than this one."""
    removal: Removal
    stuck: tuple[str, ...]
    """Those of `fixes` that are not selected, but whose folders cannot be restored."""

    def identity(self, release: str) -> object:
        return _identity(self.fixes, release)

    @property
    def declared(self) -> tuple[str, ...]:
        return tuple(fix.name for fix in self.left_out if fix.row.is_declared)

    def left_out_as(self, outcome: str) -> tuple[str, ...]:
        return tuple(fix.name for fix in self.left_out if fix.row.outcome == outcome)

    def fingerprint(self, contents: Contents) -> str:
        paths = (target.seen.path for target in self.targets if target.pairs)
        return fingerprint_of({path: digest(contents[path]) for path in paths})

    def refuse_if_stuck(self, survey: Survey, done: str = "") -> None:
        """`done` is a sentence on what the run did all the same."""
        if self.stuck:
            folders = ", ".join(f"{name_of(path)}/" for path in self.removal.purged)
            raise ModifiedError(
                f"Ray must keep {' and '.join(self.stuck)}, since there is no whole backup of "
                f"{folders or 'what was removed'}. {done}".rstrip(),
                f"Select {','.join(self.stuck)} too, or get those files back. "
                + survey.tree.reinstall_hint(),
            )


def make_plan(
    survey: Survey, selection: Selection, *, force: bool = False, purge: bool = False
) -> Plan:
    state = survey.state
    resolved = resolve_all(selection.fixes, survey.release, survey.stock_hash)
    needed = load([fix for fix in resolved if fix.pairs], survey.stock)
    stuck = {fix.name: fix for fix in stuck_fixes(survey, needed)}
    fixes = (*(fix for fix in needed if fix.name not in stuck), *stuck.values())
    refuse_changes_inside(survey, fixes)
    wanted, applied = pairs_by_path(fixes), pairs_by_path(state.fixes)
    paths = [*wanted, *pairs_by_path(survey.removed.fixes)]
    files = survey.files(paths if paths or state.files else watched_paths(survey))
    if any(seen.state == MODIFIED for seen in files):
        files = [adopted(s, wanted.get(s.path, {}), applied.get(s.path, {}), survey) for s in files]
    for seen in files:
        _check_replaceable(survey, seen, force)
    targets = tuple(
        _target(seen, wanted.get(seen.path, {}), applied.get(seen.path, {}), state)
        for seen in files
    )
    is_same = _identity(fixes, survey.release) == _identity(state.fixes, survey.release)
    is_same = is_same and all(target.in_place for target in targets)
    removal = plan_removal(survey, fixes, purge=purge, force=force)
    is_done = is_same and is_in_order(survey, files) and not removal.spare
    staying = {*selection.fixes, *stuck}
    removed = tuple(fix.name for fix in state.fixes if fix.name not in staying)
    left_out = tuple(fix for fix in resolved if not fix.pairs)
    request = _for_the_state(selection.request, left_out)
    is_new = _as_recorded(request) != _as_recorded(state.request)
    is_new = bool(state.files) and (is_new or selection.identity not in ("", state.holds))
    return Plan(
        selection, request, fixes, left_out, removed, targets, is_done, is_new, removal, (*stuck,)
    )


def _for_the_state(request: Request, left_out: Sequence[Resolved]) -> Request:
    """The state has the applied fixes anyway. Of the others, it needs the row for this Ray."""
    own = (e for e in left_out if e.name in request.own and (e.row.is_declared or not e.is_shipped))
    return request._replace(own={e.name: request.own[e.name].with_row(e.row) for e in own})


def _as_recorded(request: object) -> object:
    return isinstance(request, Request) and (request.steps, {*request.own}, request.adapted)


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


def _identity(fixes: Sequence[Resolved], release: str) -> set[tuple[str, str, str | None]]:
    """With the advisories, since `audit` reads those of a user's fix from the state."""
    facts = {(fix.name, pair.path, pair.result) for fix in fixes for pair in fix.pairs}
    for each in fixes:
        claims = each.fix.advisories if each.origin == USER else ()
        more = [*claims, *each.fix.removes, *each.fix.required_on(release)]
        facts.update((each.name, "", text) for text in more)
    return facts
