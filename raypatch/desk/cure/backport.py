"""Port a located cure to the installed Ray, and prove it there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from raypatch.desk.author.capture import without_fixes
from raypatch.desk.checks.run import DEFECT, OK, Checker, in_parallel
from raypatch.desk.cure.changes import Change, Difference
from raypatch.desk.cure.companions import with_callees, with_companions
from raypatch.desk.cure.graft import Grafted, graft, has_a_place
from raypatch.desk.cure.locate import UnsteadyError, shrunk
from raypatch.desk.cure.mergers import MERGERS, Merger
from raypatch.desk.cure.route import Route
from raypatch.desk.cure.runner import Runner
from raypatch.desk.cure.soundness import dropped_calls, flaws_of, missing_packages
from raypatch.desk.folder.new_row import new_row
from raypatch.desk.source.source import Place, Source
from raypatch.errors import PatchError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.model import Contents, Fix, Resolved, pairs_by_path
from raypatch.node.files.names import name_of
from raypatch.node.sandbox.trial import Trial
from raypatch.node.target.locate import Install
from raypatch.node.target.survey import PATCHED, STOCK, Survey

_MOST_STEPS = 5


class Port(NamedTuple):
    changes: list[Change]
    ray: Source
    """The installed Ray with the cure."""
    contents: Contents
    """Stock files with the cure, and with no other fix."""


class Backporter(NamedTuple):
    ray: Source
    install: Install
    survey: Survey
    runner: Runner
    route: Route
    name: str

    def port(self, found: Sequence[Change], difference: Difference) -> Port | list[str]:
        """The first port that is proven, or else what is wrong with the plainest one."""
        tried: list[tuple[dict[str, bytes], list[Place]]] = []
        cure, refusals = list(with_companions(found, difference)), []
        for grafted, origin in self._attempts(found, difference):
            if grafted.problems:
                refusals.append(grafted.problems)
            elif (attempt := (grafted.contents, self._left_as_they_are(grafted))) not in tried:
                tried.append(attempt)
                outcome = self._prove(grafted, origin, cure)
                if isinstance(outcome, Port):
                    return outcome
                refusals.append(outcome)
        return refusals[0]

    def _left_as_they_are(self, grafted: Grafted) -> list[Place]:
        """A port that was refused for leaving these out may come again, from a nearer release that
        shows them to be needless. One that was refused for changing a function may not."""
        cured = self.ray.changed(grafted.contents)
        return [place for place in grafted.guessed if cured.text(place) == self.ray.text(place)]

    def _attempts(
        self, found: Sequence[Change], difference: Difference
    ) -> Iterator[tuple[Grafted, Source]]:
        """Shrinking costs runs, and comes before the mergers that drop this Ray's own lines."""
        released = Difference(*map(self._as_released, (difference.old, difference.new)))
        places = {change.new for change in found}
        rays_own = released.in_files((place.path for place in places), places.__contains__)
        for changes, between in ((rays_own, released), (found, difference)):
            for merger in MERGERS[:3] if changes else ():
                yield self._graft(changes, between, merger), difference.new
        found = shrunk(found, difference, self.runner)
        for step in count():
            for merger in MERGERS:
                yield self._graft(found, difference, merger), difference.new
            if step == _MOST_STEPS or not (nearer := self.route.nearer(found, difference)):
                return
            difference, found = nearer
            found = with_callees(shrunk(found, difference, self.runner), difference)

    def _graft(self, changes: Sequence[Change], difference: Difference, merger: Merger) -> Grafted:
        """The command may reach a part that Ray gained later, which needs no cure here."""
        placed = [each for each in changes if has_a_place(each, difference.old, self.ray)]
        return graft(placed or changes, difference, self.ray, merger)

    def _as_released(self, source: Source) -> Source:
        """Without the fixes that it runs with, so that their lines are not taken for Ray's."""
        if source is not self.ray:
            return Source(source.release, source.site, {})
        paths = pairs_by_path(self.survey.state.fixes)
        return source.changed({path: self.survey.stock(path) for path in paths})

    def _prove(self, grafted: Grafted, origin: Source, cure: list[Change]) -> Port | list[str]:
        """The cheap tests come first."""
        cured, paths = self.ray.changed(grafted.contents), sorted(grafted.contents)
        if edited := [p for p in paths if self.survey.file(p).state not in (STOCK, PATCHED)]:
            return [f"{name_of(edited[0])} has edits that no applied fix made"]
        if flaws := flaws_of(grafted.contents, self.ray, origin):
            return flaws
        search_path = self.install.interpreter.search_path
        missing = missing_packages(grafted.contents, self.ray, search_path)
        if flaws := missing or dropped_calls(grafted.contents, self.ray, cure):
            return flaws
        applied = pairs_by_path(self.survey.state.fixes)
        try:
            contents = {
                path: without_fixes(path, content, applied.get(path, {}), self.survey)
                for path, content in grafted.contents.items()
            }
            if not self.runner.passes(cured, f"Ray {self.ray.release} with the port"):
                return ["the command does not pass with the merged change"]
            if unproven := self._not_run(grafted.guessed, cured):
                return [
                    f"the command does not run {unproven[0].name}, which does not merge cleanly"
                ]
            new = Resolved(Fix(self.name, ""), new_row(self.name, contents, self.survey, ()))
            Trial(self.install, self.survey).run([*self.survey.state.fixes, new])
        except PatchError as error:
            return [error.message]
        return self._changed_checks(grafted.contents) or Port(grafted.taken, cured, contents)

    def _not_run(self, guessed: list[Place], cured: Source) -> list[Place]:
        """Only a run can show that such a merge works."""
        if not guessed:
            return []
        run = self.runner.run(cured, guessed)
        what = "with the port, to see that it runs what did not merge cleanly"
        if not self.runner.judge(run, what):
            raise UnsteadyError
        return [place for place in guessed if place not in run.ran]

    def _changed_checks(self, contents: Contents) -> list[str]:
        """A check may go from `defect` to `ok`, since the cure may be that of a built-in fix."""
        fixes = [
            fix for fix in builtin().fixes.values() if not contents.keys().isdisjoint(fix.paths)
        ]
        with Checker(self.install) as checker:
            jobs = [(fix, each) for fix in fixes for each in ({}, contents)]
            results = [verdict.result for verdict in in_parallel(lambda j: checker.run(*j), jobs)]
        return [
            f"the check of {fix.name} said {before}, and now says {after}"
            for fix, before, after in zip(fixes, results[::2], results[1::2])
            if before != after and (before, after) != (DEFECT, OK)
        ]
