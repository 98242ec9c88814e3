"""Apply a selection: clear what killed runs left, plan, try and write. A revert has no fixes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from raypatch.errors import ModifiedError, RefusedError, UnsupportedError
from raypatch.node.catalog.request import NO_FIXES, Selection
from raypatch.node.change.contents import render_plan
from raypatch.node.change.hook_change import REMOVED, HookChange, plan_hook
from raypatch.node.change.leftovers import clear_leftovers
from raypatch.node.change.package import as_the_package_allows
from raypatch.node.change.plan import Plan, make_plan
from raypatch.node.change.result import result_of
from raypatch.node.change.stamping import Question
from raypatch.node.change.write import rehearse, write
from raypatch.node.diffs import check_engine
from raypatch.node.files.access import require_replaceable, require_writable
from raypatch.node.files.lock import locked
from raypatch.node.files.names import name_of
from raypatch.node.target.hook_settings import HookSettings, package_beside
from raypatch.node.target.locate import HOOK, Install
from raypatch.node.target.packages import missing_packages, require_packages
from raypatch.node.target.results import Result
from raypatch.node.target.status import is_ours, read_status, status_of
from raypatch.node.target.survey import PATCHED, Survey


class _Planned(NamedTuple):
    survey: Survey
    plan: Plan
    hook: HookChange


class Change(NamedTuple):
    install: Install
    select: Callable[[Survey], Selection] = lambda survey: NO_FIXES
    """It is asked while the lock is held, since it may amend the request that Ray has."""
    force: bool = False
    engine: str = "auto"
    trial: bool = True
    """Whether to try a change that has fixes other than shipped ones, before it is written."""
    must_import: tuple[str, ...] = ()
    """If given, any change is tried, and these modules must import with it."""
    trial_seconds: float | None = None
    purge: bool = False
    question: Question = Question()
    folders: tuple[str, ...] = ()
    """The folders of fixes that the run names."""
    accepts_intact: bool = False
    """A patched Ray stays as it is, so that a newer raypatch never stops a node from booting."""
    hook: HookSettings | None = None
    """If given, the import hook is installed."""
    is_run_by_hook: bool = False
    check_hook: Callable[[], None] = lambda: None
    """It runs once all is written, and undoes the change by raising."""

    def check(self, *, with_access: bool = False, with_diff: bool = False) -> Result:
        """What `run` would do. `with_access` also refuses where `run` could not write."""
        with locked(self.install.lock_file, exclusive=False):
            survey, plan, hook = planned = self._plan()
            plan.refuse_if_stuck(survey)
            if plan.is_done:
                return _with_hook(self._unchanged(planned), hook)
            if with_access:
                self._require_access(planned)
            return _with_hook(rehearse(self.install, survey, plan, self.engine, with_diff), hook)

    def has_selection(self) -> bool:
        """Whether Ray has this selection. One that would refuse it does not."""
        with suppress(ModifiedError, UnsupportedError):
            if self._accepted():
                return True
            with locked(self.install.lock_file, exclusive=False):
                survey = Survey(self.install)
                plan = make_plan(survey, self.select(survey))
                lacks_something = plan.stuck or missing_packages(self.install, plan.fixes)
                return plan.is_done and not lacks_something
        return False

    def run(self, if_partly_done: Callable[[Result], None] = lambda result: None) -> Result:
        """A run that must keep a fix does the rest, and passes on that result before it raises."""
        clear_leftovers(self.install)  # first, since there may be no fixes for this Ray
        if accepted := self._accepted():
            return accepted
        (survey, plan, _), result = self._run()
        if plan.stuck:
            if_partly_done(result)
        plan.refuse_if_stuck(survey, "Everything else is done.")
        return result

    def _accepted(self) -> Result | None:
        is_enough = self.accepts_intact and not package_beside(self.install)
        if is_enough and (status := read_status(self.install)).state == PATCHED:
            return Result(False, status, status.fixes, (), (), kept=True)
        return None

    def _run(self) -> tuple[_Planned, Result]:
        install, lock = self.install, self.install.lock_file
        while True:
            # Runs with nothing to do, as on most boots, share the lock and do not queue.
            with locked(lock, exclusive=False):
                tried = self._plan()
                if self._has_nothing_to_write(tried):
                    return tried, self._unchanged(tried)._replace(recorded=False)
                self._require_access(tried)
            verdict = self._try(tried.survey, tried.plan)  # with no lock, since it takes seconds
            with locked(lock, exclusive=True):
                # Another run may have had its turn in between.
                is_current = tried.survey.is_current() and not (
                    tried.hook.kind or install.hook_bundle
                )
                survey, plan, hook = planned = tried if is_current else self._plan()
                if self._has_nothing_to_write(planned):
                    return planned, self._unchanged(planned)._replace(recorded=False)
                is_as_tried = plan.identity(survey.release) == tried.plan.identity(survey.release)
                if not self._needs_trial(plan) or (verdict and is_as_tried):
                    steps = hook.phases(install, plan.selection)
                    result = write(
                        install, survey, plan, self.engine, self.question, steps, self.check_hook
                    )
                    return planned, _with_hook(result._replace(trial=verdict), hook)

    def _plan(self) -> _Planned:
        check_engine(self.engine)
        survey = Survey(self.install)
        selection = as_the_package_allows(self.select(survey), survey)
        plan = make_plan(survey, selection, force=self.force, purge=self.purge)
        require_packages(self.install, [fix for fix in plan.fixes if fix.name not in plan.stuck])
        # A hook must not replace the file that it runs from, and a package's are not ours.
        if self.is_run_by_hook or selection.identity:
            return _Planned(survey, plan, HookChange())
        hook = plan_hook(self.install, plan.selection, self.folders, self.hook)
        return _Planned(survey, plan, hook)

    def _has_nothing_to_write(self, planned: _Planned) -> bool:
        """A new request for the same files is recorded only where the install can be written."""
        _, plan, hook = planned
        if not plan.is_done or hook.kind == REMOVED or (hook.kind and self.hook):
            return False
        if plan.is_new_request or hook.kind:
            with suppress(RefusedError):
                self._require_access(planned)
                return False
        return True

    def _unchanged(self, planned: _Planned) -> Result:
        survey, plan, _ = planned
        return result_of(plan, status_of(self.install, survey, plan.selection), survey)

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

    def _require_access(self, planned: _Planned) -> None:
        survey, plan, hook = planned
        if hook.kind:
            require_writable(self.install.path(f"{HOOK}.pth"))
        changing = [name_of(target.seen.path) for target in plan.targets if not target.in_place]
        for path in map(self.install.path, [survey.record_name, *changing]):
            require_writable(path)
            require_replaceable(path)
        removal = plan.removal
        moving = [*removal.leaving, *removal.foreign, *removal.returning, *removal.spare]
        for path in map(self.install.path, [*map(name_of, removal.changed), *moving]):
            require_writable(path)


def _with_hook(result: Result, hook: HookChange) -> Result:
    return result._replace(changed=result.changed or hook.kind == REMOVED, hook_change=hook.kind)
