"""`audit`: which of Ray's published advisories are open in this Ray, told from its files' bytes.

The state file only suggests which fixes to look for. A built-in fix counts if the state has the
catalogue's own results for it, and the stock files and the state's pairs give the very bytes there.
"""

from __future__ import annotations

from contextlib import suppress

from raypatch.errors import RaypatchError
from raypatch.node.catalog.advisories import Published, read_advisories
from raypatch.node.catalog.builtin import require_known, security_fixes
from raypatch.node.catalog.model import PORTED, UPSTREAM, USER, Fix, Row
from raypatch.node.catalog.pairs import contents_with, render_pairs
from raypatch.node.catalog.releases import release_number
from raypatch.node.files.lock import locked
from raypatch.node.files.names import name_of
from raypatch.node.hints import command, invocation
from raypatch.node.target.bundled import bundled_components
from raypatch.node.target.interpreter import Interpreter
from raypatch.node.target.locate import Install, version_of
from raypatch.node.target.results import Advisory, Audit, Ray
from raypatch.node.target.status import status_of
from raypatch.node.target.survey import STOCK, Survey
from raypatch.node.target.wheelfile import open_wheel

OPEN, PATCHED, UNKNOWN = "open", "patched", "unknown"

RESTART = "Restart Ray: some of its processes still run the old code."


def audit_install(install: Install) -> Audit:
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        status = status_of(install, survey)
        return _audit(survey, status.ray, status.restart_needed)


def audit_wheel(path: str, interpreter: Interpreter) -> Audit:
    with open_wheel(path, interpreter) as wheel:
        survey = Survey(wheel)
        return _audit(survey, Ray(survey.release, path), ())


def audit_release(release: str) -> Audit:
    """What the rows record for a stock release. No file is read, so nothing is verified."""
    release, known = require_known(release), read_advisories()

    def judge(published: Published) -> Advisory:
        guard = _guard_of(published)
        if guard is None:
            is_cured = release_number(release) >= release_number(published.cured_in)
            return _advisory(published, None, *_by_release(published, is_cured))
        row = next(row for row in guard.rows if release in row.releases)
        state, action = (OPEN, _how_to_close()) if row.pairs else (row.outcome, "")
        return _advisory(published, guard.name, state, action)

    return Audit(Ray(release, ""), release, known.as_of, tuple(map(judge, known.published)), ())


def judge_advisories(survey: Survey, restart_needed: tuple[int, ...]) -> tuple[Advisory, ...]:
    auditor, known = _Auditor(survey), read_advisories().published
    listed = {name for each in known for name in each.ids}
    named = {name for each in auditor.users_fixes for name in each.fix.advisories} - listed
    more = [Published(n, (), UNKNOWN, "Named by a fix of yours", "", "") for n in sorted(named)]
    found = [auditor.judge(published) for published in (*known, *more)]
    if restart_needed:
        found = [e._replace(action=RESTART) if e.state == PATCHED else e for e in found]
    return tuple(found)


def _audit(survey: Survey, ray: Ray, restart_needed: tuple[int, ...]) -> Audit:
    found, bundled = judge_advisories(survey, restart_needed), bundled_components(survey.tree)
    version, as_of = version_of(survey.tree), read_advisories().as_of
    fingerprint = survey.state.fingerprint if survey.state.files else None
    return Audit(ray, version, as_of, found, restart_needed, bundled, fingerprint)


def _how_to_close() -> str:
    if invocation().bundle:
        return "Apply a bundle that has the group `security`, and restart Ray."
    return f"Run `{command('apply', '--with', 'security')}`, and restart Ray."


def _guard_of(published: Published) -> Fix | None:
    return next((fix for fix in security_fixes() if {*published.ids} & {*fix.advisories}), None)


def _by_release(published: Published, is_cured: bool) -> tuple[str, str]:
    if is_cured:
        return UPSTREAM, published.action and "Keep token authentication on."
    return OPEN, published.action


def _advisory(published: Published, fix: str | None, state: str, action: str) -> Advisory:
    guard = _guard_of(published)
    cured_in = guard.cured_in if guard else published.cured_in or None
    ids = (published.id, published.aliases)
    return Advisory(*ids, published.severity, state, fix, action, published.summary, cured_in)


class _Auditor:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._guards = survey, security_fixes()
        self._applied = {each.name: each for each in survey.state.fixes}
        self._doctor = f"`{command('doctor', '--only', 'security')}` tests this Ray for the defect."
        # A built-in fix that a user has ported counts only if its check proved the port.
        self.users_fixes = [
            each
            for each in self._applied.values()
            if each.origin == USER or (each.origin == PORTED and each.row.checked)
        ]

    def judge(self, published: Published) -> Advisory:
        names, guard = {*published.ids}, _guard_of(published)
        # A user's fix is trusted to close an advisory that it names. But where a built-in fix
        # closes that, only a user's own version of that very fix is.
        own = [each for each in self.users_fixes if names.intersection(each.fix.advisories)]
        own = [each for each in own if guard is None or each.name == guard.name]
        proven = [e for e in own if all(map(self._is_as_recorded, e.row.results))]
        proven = [each for each in proven if not each.row.adapted]
        fix: str | None
        if proven:
            fix, (state, action) = proven[0].name, (PATCHED, "")
        elif guard:
            fix, (state, action) = guard.name, self._by_fix(guard)
        elif published.cured_in:
            fix, (state, action) = None, self._by_files(published)
        else:
            fix, state = own[0].name if own else None, UNKNOWN
            action = f"The fix for it was adapted, or is not applied. See `{command('status')}`."
        return _advisory(published, fix, state, action)

    def _by_fix(self, fix: Fix) -> tuple[str, str]:
        applied, row = self._applied.get(fix.name), self._row(fix)
        if applied and applied.row.adapted:
            return UNKNOWN, f"{fix.name} was adapted to this Ray. {self._doctor}"
        if row is None:
            return UNKNOWN, f"raypatch does not know this Ray's files. {self._doctor}"
        if edited := self._edited(row):
            return UNKNOWN, f"{name_of(edited[0])} is not stock Ray plus fixes. {self._doctor}"
        if applied and applied.row.results != row.results:
            return (
                UNKNOWN,
                f"Another version of {fix.name} is applied. Apply this one. {self._doctor}",
            )
        if not row.pairs:
            return row.outcome, ""
        is_in_place = all(self._survey.file(path).state != STOCK for path in row.results)
        return (PATCHED, "") if applied and is_in_place else (OPEN, _how_to_close())

    def _edited(self, row: Row) -> list[str]:
        changed = [path for path in row.stock if self._survey.file(path).state != STOCK]
        return [path for path in changed if not self._is_as_recorded(path)]

    def _by_files(self, published: Published) -> tuple[str, str]:
        # The releases whose files this Ray has, judged by the security fixes' rows.
        rows = [self._row(fix) for fix in self._guards]
        releases = set.intersection(*({*row.releases} if row else set() for row in rows))
        cured = {release_number(r) >= release_number(published.cured_in) for r in releases}
        if cured == {False}:
            return _by_release(published, is_cured=False)
        if cured == {True} and not any(self._edited(row) for row in rows if row):
            return _by_release(published, is_cured=True)
        return UNKNOWN, published.action or f"Ray fixed it in {published.cured_in}."

    def _row(self, fix: Fix) -> Row | None:
        """Only a row that a check decided, whose witnesses have the bytes that RECORD says."""
        row = fix.row_for(self._survey.release, self._survey.stock_hash)
        if row is None or not (row.checked and row.is_complete) or row.ported:
            return None
        return None if any(self._survey.file(path).stock_is_lost for path in row.witness) else row

    def _is_as_recorded(self, path: str) -> bool:
        """Each of the state's pairs gives its own result, and together they give the file."""
        fixes = [f.with_pairs(p for p in f.pairs if p.path == path) for f in self._applied.values()]
        with suppress(RaypatchError):
            render_pairs([pair for fix in fixes for pair in fix.pairs], self._survey.stock, None)
            contents = contents_with(fixes, self._survey.stock)
            return path in contents and contents[path] == self._survey.file(path).content
        return False
