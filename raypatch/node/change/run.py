"""Apply a selection: clear what killed runs left, plan, try and write. A revert has no fixes."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from raypatch.errors import ModifiedError, RefusedError, UnsupportedError
from raypatch.node.catalog.request import Selection
from raypatch.node.change.contents import render_plan
from raypatch.node.change.plan import Plan, make_plan
from raypatch.node.change.stamper import Stamper
from raypatch.node.change.write import rehearse, write
from raypatch.node.diffs import check_engine
from raypatch.node.files import staging
from raypatch.node.files.access import is_writable, require_replaceable, require_writable
from raypatch.node.files.lock import locked
from raypatch.node.files.names import name_of
from raypatch.node.files.reading import RAY_FILE_LIMIT, read_file
from raypatch.node.files.transaction import Put, write_all
from raypatch.node.target.kept_selection import applied_fixes
from raypatch.node.target.locate import STATE_FILE, Install, abandoned_infos
from raypatch.node.target.results import Result
from raypatch.node.target.status import status_of
from raypatch.node.target.survey import Survey


class Change(NamedTuple):
    install: Install
    selection: Selection
    force: bool = False
    engine: str = "auto"
    trial: bool = True
    """Whether to try a change that has fixes other than shipped ones, before it is written."""
    must_import: tuple[str, ...] = ()
    """If given, any change is tried, and these modules must import with it."""
    trial_seconds: float | None = None
    stamper: Stamper | None = None

    def check(self, *, with_access: bool = False) -> Result:
        """What `run` would do. `with_access` also refuses where `run` could not write."""
        with locked(self.install.lock_file, exclusive=False):
            survey, plan = self._plan()
            if plan.is_done:
                return self._unchanged(survey, plan)
            if with_access:
                self._require_access(survey, plan)
            return rehearse(self.install, survey, plan, self.engine)

    def has_selection(self) -> bool:
        """Whether Ray has this selection. One that would refuse it does not."""
        lock = self.install.lock_file
        with locked(lock, exclusive=False), suppress(ModifiedError, UnsupportedError):
            survey = Survey(self.install)
            fixes, applied = dict(self.selection.fixes), applied_fixes(survey)
            # The catalogue has no row for what `--adapt` decided, so the state's word stands.
            for name, version in survey.state.adapted.items():
                if name in fixes and fixes[name].version == version:
                    del fixes[name]
                    fixes.update({name: applied[name]} if name in applied else {})
            return make_plan(survey, self.selection._replace(fixes=fixes)).is_done
        return False

    def run(self) -> Result:
        lock = self.install.lock_file
        clear_leftovers(self.install)  # first, since there may be no fixes for this Ray
        while True:
            # Runs with nothing to do, as on most boots, share the lock and do not queue.
            with locked(lock, exclusive=False):
                survey, tried = self._plan()
                if self._has_nothing_to_write(survey, tried):
                    return self._unchanged(survey, tried)._replace(recorded=False)
                self._require_access(survey, tried)
            verdict = self._try(survey, tried)  # with no lock held, since it takes seconds
            with locked(lock, exclusive=True):
                # Another run may have had its turn in between.
                survey, plan = (survey, tried) if survey.is_current() else self._plan()
                if self._has_nothing_to_write(survey, plan):
                    return self._unchanged(survey, plan)._replace(recorded=False)
                if not self._needs_trial(plan) or (verdict and plan.identity == tried.identity):
                    result = write(self.install, survey, plan, self.engine, self.stamper)
                    return result._replace(trial=verdict)

    def _plan(self) -> tuple[Survey, Plan]:
        check_engine(self.engine)
        survey = Survey(self.install)
        return survey, make_plan(survey, self.selection, force=self.force)

    def _has_nothing_to_write(self, survey: Survey, plan: Plan) -> bool:
        """A new request for the same files is recorded only where the install can be written."""
        if plan.is_done and plan.is_new_request:
            with suppress(RefusedError):
                self._require_access(survey, plan)
                return False
        return plan.is_done

    def _unchanged(self, survey: Survey, plan: Plan) -> Result:
        return plan.result(status_of(self.install, survey, plan.selection), survey)

    def _needs_trial(self, plan: Plan) -> bool:
        is_doubtful = bool(self.must_import) or not all(fix.is_shipped for fix in plan.fixes)
        return self.trial and is_doubtful and not all(each.in_place for each in plan.targets)

    def _try(self, survey: Survey, plan: Plan) -> str | None:
        if not self._needs_trial(plan):
            return None
        from raypatch.node.sandbox.trial import Trial

        render_plan(plan, None, self.install.interpreter)  # its errors say more than a trial's
        return Trial(self.install, survey, self.trial_seconds, self.must_import).run(plan.fixes)

    def _require_access(self, survey: Survey, plan: Plan) -> None:
        changing = [name_of(target.seen.path) for target in plan.targets if not target.in_place]
        for path in map(self.install.path, [survey.record_name, *changing]):
            require_writable(path)
            require_replaceable(path)


def clear_leftovers(install: Install) -> None:
    """Files that this user may not remove are skipped, so a run with nothing to do succeeds."""
    # raypatch 0.1 kept its temporary files in the .dist-info.
    places = [install.site, install.path("ray/"), install.path(f"{install.info}/")]
    littered = [folder for folder in places if is_writable(folder) and staging.leftovers(folder)]
    if not (littered or _removable_infos(install.site) or _has_stray_row(install)):
        return
    with locked(install.lock_file, exclusive=True):  # they may belong to a run in progress
        for folder in littered:
            staging.sweep(folder)
        for folder in _removable_infos(install.site):
            staging.remove_leftover(folder)
            staging.sync(os.path.dirname(folder))
        if _has_stray_row(install):
            _drop_stray_row(install)


def _has_stray_row(install: Install) -> bool:
    """The run died just before it wrote the state file, or just after it removed that."""
    info = install.path(f"{install.info}/")
    if os.path.exists(info + STATE_FILE) or not is_writable(info):
        return False
    return (read_file(info + "RECORD", RAY_FILE_LIMIT) or b"").startswith(install.journal_row)


def _drop_stray_row(install: Install) -> None:
    name = f"{install.info}/RECORD"
    path = install.path(name)
    require_replaceable(path)
    put = Put(path, install.read(name) or b"", staging.attributes_of(path))
    write_all([[put]], install.staging_folder)


def _removable_infos(site: str) -> list[str]:
    return abandoned_infos(site) if is_writable(site) else []
