"""Apply a selection: plan, trial, write. A revert is an apply with no fixes."""

from __future__ import annotations

from typing import NamedTuple

from raypatch.errors import ModifiedError, UnsupportedError, seconds_setting
from raypatch.node.catalog.request import Selection
from raypatch.node.change.leftovers import clear_leftovers
from raypatch.node.change.plan import Plan, make_plan
from raypatch.node.diffs import check_engine
from raypatch.node.files.access import require_replaceable, require_writable
from raypatch.node.files.lock import locked
from raypatch.node.files.names import name_of
from raypatch.node.target.locate import Install
from raypatch.node.target.results import Result
from raypatch.node.target.status import status_of
from raypatch.node.target.survey import Survey

_TRIAL_SECONDS = 120


class Change(NamedTuple):
    """The code that tries, renders and writes is imported only when there is work for it."""

    install: Install
    selection: Selection
    force: bool = False
    engine: str = "auto"
    trial: bool = True
    """Whether to try a change that has fixes other than shipped ones, before it is written."""
    vital: tuple[str, ...] = ()
    """If given, any change is tried, and these modules must import with it."""
    trial_seconds: float | None = None

    def check(self, *, with_access: bool = False) -> Result:
        """What `run` would do. `with_access` also refuses where `run` could not write."""
        with locked(self.install.lock_file, exclusive=False):
            survey, plan = self._plan()
            if plan.settled:
                return self._unchanged(survey, plan)
            if with_access:
                self._require_access(survey, plan)
            from raypatch.node.change.write import rehearse

            return rehearse(self.install, survey, plan, self.engine)

    def is_settled(self) -> bool:
        """Whether Ray has this selection. One that would refuse it does not."""
        with locked(self.install.lock_file, exclusive=False):
            try:
                return self._plan()[1].settled
            except (ModifiedError, UnsupportedError):
                return False

    def run(self) -> Result:
        lock = self.install.lock_file
        clear_leftovers(self.install)  # first, since there may be no fixes for this Ray
        while True:
            # Runs with nothing to do, as on most boots, share the lock and do not queue.
            with locked(lock, exclusive=False):
                survey, tried = self._plan()
                if tried.settled:
                    return self._unchanged(survey, tried)
                self._require_access(survey, tried)
            verdict = self._try(survey, tried)  # with no lock held, since it takes seconds
            from raypatch.node.change.write import write

            with locked(lock, exclusive=True):
                # Another run may have had its turn in between.
                survey, plan = (survey, tried) if survey.is_current() else self._plan()
                if plan.settled:
                    return self._unchanged(survey, plan)
                if not self._needs_trial(plan) or (verdict and plan.identity == tried.identity):
                    return write(self.install, survey, plan, self.engine)._replace(trial=verdict)

    def _plan(self) -> tuple[Survey, Plan]:
        check_engine(self.engine)
        survey = Survey(self.install)
        return survey, make_plan(survey, self.selection, force=self.force)

    def _unchanged(self, survey: Survey, plan: Plan) -> Result:
        return plan.result(status_of(self.install, survey, plan.selection))

    def _needs_trial(self, plan: Plan) -> bool:
        is_doubtful = bool(self.vital) or not all(fix.is_shipped for fix in plan.fixes)
        return self.trial and is_doubtful and not all(each.in_place for each in plan.targets)

    def _try(self, survey: Survey, plan: Plan) -> str | None:
        if not self._needs_trial(plan):
            return None
        from raypatch.node.change.contents import render_plan
        from raypatch.node.sandbox.trial import Trial

        render_plan(
            plan, None, self.install.interpreter
        )  # its errors say more than a failed import
        seconds = self.trial_seconds or trial_seconds()
        return Trial(self.install, survey, seconds, self.vital).run(plan.fixes)

    def _require_access(self, survey: Survey, plan: Plan) -> None:
        changing = [name_of(target.seen.path) for target in plan.targets if not target.in_place]
        for path in map(self.install.path, [survey.record_name, *changing]):
            require_writable(path)
            require_replaceable(path)


def trial_seconds() -> float:
    return seconds_setting("RAYPATCH_CHECK_TIMEOUT", _TRIAL_SECONDS)
