"""The one way from a selection to the disk. Reverting is applying no fixes."""

from __future__ import annotations

from contextlib import suppress
from typing import Callable, NamedTuple

from raypatch.diffs.engines import Renderer, check_engine
from raypatch.errors import RefusedError, describe
from raypatch.fixes.catalog import Catalog
from raypatch.install import staging
from raypatch.install.contents import Contents, render_plan
from raypatch.install.locate import Install
from raypatch.install.lock import lock_file, locked
from raypatch.install.plan import Plan, make_plan
from raypatch.install.results import Result, Status
from raypatch.install.status import status_of
from raypatch.install.steps import phases_for, require_access, saved_edits
from raypatch.install.survey import Survey
from raypatch.install.transaction import commit

NO_FIXES = Catalog({}, given=True)

Trial = Callable[[Contents], Callable[[], None]]
"""Called before a change with the new contents. What it returns is called after the change,
and undoes it by raising."""


class Change(NamedTuple):
    install: Install
    catalog: Catalog
    force: bool = False
    engine: str = "auto"
    trial: Trial | None = None

    def check(self, *, with_access: bool = False) -> Result:
        """What `run` would do. `with_access` also refuses where `run` could not write."""
        check_engine(self.engine)
        with locked(lock_file(self.install), exclusive=False):
            survey, plan = self._plan()
            if plan.settled:
                return self._result(plan, status_of(self.install, survey))
            if with_access:
                require_access(self.install, survey, plan)
            with staging.scratch_folder() as scratch:
                renderer = Renderer(self.engine, scratch)
                contents = render_plan(plan, renderer, self.install.interpreter)
            return self._result(plan, status_of(self.install, survey), contents, renderer)

    def run(self) -> Result:
        check_engine(self.engine)
        lock = lock_file(self.install)
        # Runs with nothing to do, as on most boots, share the lock and do not queue.
        with locked(lock, exclusive=False):
            survey, plan = self._plan()
            if plan.settled and not self._has_leftovers():
                return self._result(plan, status_of(self.install, survey))
            require_access(self.install, survey, plan)
        with locked(lock, exclusive=True):
            staging.sweep(self._staging_folder)
            survey, plan = self._plan()  # another run may have had its turn in between
            if plan.settled:
                return self._result(plan, status_of(self.install, survey))
            return self._write(survey, plan)

    @property
    def _staging_folder(self) -> str:
        return self.install.path(self.install.info + "/")

    def _plan(self) -> tuple[Survey, Plan]:
        survey = Survey(self.install)
        return survey, make_plan(survey, self.catalog, force=self.force)

    def _has_leftovers(self) -> bool:
        """Those that we cannot remove do no harm."""
        for path in staging.leftovers(self._staging_folder):
            with suppress(RefusedError):
                staging.require_writable(path)
                return True
        return False

    def _write(self, survey: Survey, plan: Plan) -> Result:
        with staging.scratch_folder(self._staging_folder) as scratch:
            renderer = Renderer(self.engine, scratch)
            contents = render_plan(plan, renderer, self.install.interpreter)
        phases = phases_for(self.install, survey, plan, contents)
        judge = self.trial(contents) if self.trial else None
        statuses = []

        def verify() -> None:
            statuses.append(self._read_back(contents))
            if judge:
                judge()

        try:
            commit(phases, self._staging_folder, verify)
        except OSError as error:
            raise RefusedError(
                f"Writing to Ray failed: {describe(error)}.",
                "Mend that, then run the command again. `raypatch status` shows what is there.",
            ) from error
        return self._result(plan, statuses[0], contents, renderer)

    def _read_back(self, contents: Contents) -> Status:
        survey = Survey(self.install)
        for path, content in contents.items():
            if survey.file(path).content != content:
                raise RefusedError(
                    f"ray/{path} does not hold what was just written, so the change was undone.",
                    "Check the disk, and that nothing else is installing Ray. Then run this again.",
                )
        return status_of(self.install, survey)

    def _result(
        self,
        plan: Plan,
        status: Status,
        contents: Contents | None = None,
        renderer: Renderer | None = None,
    ) -> Result:
        seen = [target.seen for target in plan.targets]
        return Result(
            changed=not plan.settled,
            status=status,
            fixes=tuple(fix.name for fix in plan.fixes),
            changes=tuple(f.path for f in seen if contents and contents[f.path] != f.content),
            upstream=plan.upstream,
            kept=plan.kept,
            saved=tuple(saved_edits(self.install, plan)),
            engine=renderer.used if renderer else None,
            engine_failures=tuple(renderer.failures) if renderer else (),
        )
