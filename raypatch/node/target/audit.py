"""`audit`: which of Ray's published advisories are open in this Ray, told from its files' bytes.

The state file only suggests which fixes to look for. A file counts as patched if the stock file
and the catalogue's own pairs give the very bytes that are there.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property

from raypatch.errors import RaypatchError
from raypatch.node.catalog.advisories import Advisories, Published, read_advisories
from raypatch.node.catalog.model import PORTED, UPSTREAM, USER, Fix, Resolved, pairs_by_path
from raypatch.node.catalog.pairs import contents_with, render_pairs
from raypatch.node.catalog.releases import release_number
from raypatch.node.files.lock import locked
from raypatch.node.files.names import name_of
from raypatch.node.target.findings import Advisory, Audit
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.locate import Install, version_of
from raypatch.node.target.results import Ray
from raypatch.node.target.status import status_of
from raypatch.node.target.survey import Survey
from raypatch.node.target.wheelfile import open_wheel

OPEN, PATCHED, UNKNOWN = "open", "patched", "unknown"

_APPLY = (
    "Add `--with security` to your usual flags, or that group to `with` in your project's "
    "settings. Then run `apply`, and restart Ray."
)
_RESTART = "Restart Ray: some of its processes still run the old code."
_DOCTOR = "`raypatch doctor --only security` tests this Ray for the defect."


def audit_install(install: Install) -> Audit:
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        status = status_of(install, survey)
        return _audit(survey, status.ray, status.restart_needed)


def audit_wheel(path: str, interpreter: Interpreter) -> Audit:
    with open_wheel(path, interpreter) as wheel:
        survey = Survey(wheel)
        return _audit(survey, Ray(survey.release, path), ())


def _audit(survey: Survey, ray: Ray, restart_needed: tuple[int, ...]) -> Audit:
    known = read_advisories()
    auditor = _Auditor(survey, known)
    listed = {name for each in known.published for name in (each.id, *each.aliases)}
    named = {name for each in auditor.users_fixes for name in each.fix.advisories} - listed
    more = [
        Published(name, (), UNKNOWN, "Named by a fix of yours", "", "") for name in sorted(named)
    ]
    found = [auditor.judge(published) for published in (*known.published, *more)]
    if restart_needed:
        found = [
            each._replace(action=_RESTART) if each.state == PATCHED else each for each in found
        ]
    return Audit(ray, version_of(survey.tree), known.as_of, tuple(found), restart_needed)


class _Auditor:
    def __init__(self, survey: Survey, known: Advisories) -> None:
        self._survey, self._known = survey, known
        self._applied = {each.name: each for each in survey.state.fixes}
        # A built-in fix that a user has ported counts only if its check proved the port.
        self.users_fixes = [
            each
            for each in self._applied.values()
            if each.origin == USER or (each.origin == PORTED and each.row.checked)
        ]

    def judge(self, published: Published) -> Advisory:
        names = {published.id, *published.aliases}
        shipped = [fix for fix in self._known.security_fixes if names.intersection(fix.advisories)]
        # A user's fix is trusted to close the advisories that it names, if its changes are in the
        # files.
        own = [each for each in self.users_fixes if names.intersection(each.fix.advisories)]
        proven = [each for each in own if not each.row.adapted and self._is_in_place(each)]
        fix: str | None
        if proven:
            fix, (state, action) = proven[0].name, (PATCHED, "")
        elif shipped:
            fix, (state, action) = shipped[0].name, self._by_fix(shipped[0])
        elif published.cured_in:
            fix, (state, action) = None, self._by_release(published)
        else:
            fix, state = own[0].name if own else None, UNKNOWN
            action = "The fix for it was adapted, or is not applied. See `raypatch status`."
        return Advisory(
            published.id,
            published.aliases,
            published.severity,
            state,
            fix,
            action,
            published.summary,
        )

    def _by_fix(self, fix: Fix) -> tuple[str, str]:
        applied, resolved = self._applied.get(fix.name), self._row(fix)
        if applied and applied.row.adapted:
            return UNKNOWN, f"{fix.name} was adapted to this Ray. {_DOCTOR}"
        if resolved is None:
            return UNKNOWN, f"raypatch does not know this Ray's files. {_DOCTOR}"
        for path in resolved.row.stock:
            if self._fixes_in(path) is None:
                return UNKNOWN, f"{name_of(path)} is not stock Ray plus built-in fixes. {_DOCTOR}"
        if not resolved.pairs:
            return resolved.row.outcome, ""
        is_whole = all(fix.name in (self._fixes_in(path) or ()) for path in resolved.row.results)
        return (PATCHED, "") if is_whole else (OPEN, _APPLY)

    def _by_release(self, published: Published) -> tuple[str, str]:
        cured = {release_number(r) >= release_number(published.cured_in) for r in self._releases}
        if cured == {False}:
            return OPEN, published.action
        states = {self._by_fix(fix)[0] for fix in self._known.security_fixes}
        if cured == {True} and UNKNOWN not in states:
            return UPSTREAM, published.action and "Keep token authentication on."
        return UNKNOWN, published.action or f"Ray fixed it in {published.cured_in}."

    @cached_property
    def _releases(self) -> set[str]:
        """The releases whose files this Ray has, judged by the security fixes' rows."""
        rows = [self._row(fix) for fix in self._known.security_fixes]
        return set.intersection(*({*each.row.releases} if each else set() for each in rows))

    def _row(self, fix: Fix) -> Resolved | None:
        """Only a row that a check decided, whose witnesses have the bytes that RECORD says."""
        row = fix.row_for(self._survey.release, self._survey.stock_hash)
        if row is None or not (row.checked and row.is_complete) or row.ported:
            return None
        is_witnessed = not any(self._survey.file(path).stock_is_lost for path in row.witness)
        return Resolved(fix, row) if is_witnessed else None

    def _fixes_in(self, path: str) -> set[str] | None:
        """The built-in fixes that a file holds, or None if it holds anything else."""
        seen = self._survey.file(path)
        if seen.content_hash == seen.stock_hash:
            return set()
        pairs = pairs_by_path(self._applied.values()).get(path, {})
        for name, pair in pairs.items():
            shipped = self._row(self._known.fixes[name]) if name in self._known.fixes else None
            if shipped is None or shipped.row.results.get(path, "") != pair.result:
                return None
        return set(pairs) if self._has_the_states_pairs(path) else None

    def _is_in_place(self, fix: Resolved) -> bool:
        return all(map(self._has_the_states_pairs, fix.row.results))

    def _has_the_states_pairs(self, path: str) -> bool:
        """Each pair gives its own result, and together they give the file."""
        fixes = [f.with_pairs(p for p in f.pairs if p.path == path) for f in self._applied.values()]
        with suppress(RaypatchError):
            render_pairs([pair for fix in fixes for pair in fix.pairs], self._survey.stock, None)
            contents = contents_with(fixes, self._survey.stock)
            return path in contents and contents[path] == self._survey.file(path).content
        return False
