"""Apply a selection: clear what killed runs left, plan, try and write. A revert has no fixes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from raypatch.errors import ModifiedError, RefusedError, UnsupportedError
from raypatch.node.catalog.request import Selection
from raypatch.node.change.contents import render_plan
from raypatch.node.change.leftovers import clear_leftovers
from raypatch.node.change.plan import Plan, make_plan
from raypatch.node.change.stamper import Stamper
from raypatch.node.change.write import rehearse, write
from raypatch.node.diffs import check_engine
from raypatch.node.files.access import require_replaceable, require_writable
from raypatch.node.files.lock import locked
from raypatch.node.files.names import name_of
from raypatch.node.target.kept_selection import applied_fixes
from raypatch.node.target.locate import Install
from raypatch.node.target.packages import missing_packages, require_packages
from raypatch.node.target.results import Result
from raypatch.node.target.status import is_ours, status_of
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
    purge: bool = False

    def check(self, *, with_access: bool = False) -> Result:
        """What `run` would do. `with_access` also refuses where `run` could not write."""
        with locked(self.install.lock_file, exclusive=False):
            survey, plan = self._plan()
            plan.refuse_if_stuck(survey)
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
            plan = make_plan(survey, self.selection._replace(fixes=fixes))
            return plan.is_done and not (plan.stuck or missing_packages(self.install, plan.fixes))
        return False

    def run(self, if_partly_done: Callable[[Result], None] = lambda result: None) -> Result:
        """A run that must keep a fix does the rest, and passes on that result before it raises."""
        survey, plan, result = self._run()
        if plan.stuck:
            if_partly_done(result)
        plan.refuse_if_stuck(survey, "Everything else is done.")
        return result

    def _run(self) -> tuple[Survey, Plan, Result]:
        lock = self.install.lock_file
        clear_leftovers(self.install)  # first, since there may be no fixes for this Ray
        while True:
            # Runs with nothing to do, as on most boots, share the lock and do not queue.
            with locked(lock, exclusive=False):
                survey, tried = self._plan()
                if self._has_nothing_to_write(survey, tried):
                    return survey, tried, self._unchanged(survey, tried)._replace(recorded=False)
                self._require_access(survey, tried)
            verdict = self._try(survey, tried)  # with no lock held, since it takes seconds
            with locked(lock, exclusive=True):
                # Another run may have had its turn in between.
                survey, plan = (survey, tried) if survey.is_current() else self._plan()
                if self._has_nothing_to_write(survey, plan):
                    return survey, plan, self._unchanged(survey, plan)._replace(recorded=False)
                is_as_tried = plan.identity(survey.release) == tried.identity(survey.release)
                if not self._needs_trial(plan) or (verdict and is_as_tried):
                    result = write(self.install, survey, plan, self.engine, self.stamper)
                    return survey, plan, result._replace(trial=verdict)

    def _plan(self) -> tuple[Survey, Plan]:
        check_engine(self.engine)
        survey = Survey(self.install)
        plan = make_plan(survey, self.selection, force=self.force, purge=self.purge)
        require_packages(self.install, [fix for fix in plan.fixes if fix.name not in plan.stuck])
        return survey, plan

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
        changes_code = plan.removal.changed or not all(each.in_place for each in plan.targets)
        return self.trial and is_doubtful and bool(changes_code)

    def _try(self, survey: Survey, plan: Plan) -> str | None:
        applied = {fix.name for fix in survey.state.fixes if is_ours(survey)}
        added = [fix for fix in plan.fixes if fix.name not in (*applied, *plan.stuck)]
        if self.trial and any(fix.fix.requires for fix in added):
            from raypatch.node.sandbox.required import require_importable

            require_importable(self.install, added)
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
        removal = plan.removal
        moving = [*removal.leaving, *removal.foreign, *removal.returning, *removal.spare]
        for path in map(self.install.path, [*map(name_of, removal.changed), *moving]):
            require_writable(path)
