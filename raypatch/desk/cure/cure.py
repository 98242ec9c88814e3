"""`cure`: try the applied fixes, the unapplied ones, and then other releases, in that order."""

from __future__ import annotations

import math
import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from raypatch.desk.author.declarations import Description
from raypatch.desk.author.work import Work
from raypatch.desk.cure import saving
from raypatch.desk.cure.backport import Backporter, Port
from raypatch.desk.cure.changes import Change
from raypatch.desk.cure.failure import Failure, failure_of
from raypatch.desk.cure.fixes import FixSearch
from raypatch.desk.cure.locate import UnsteadyError, locate
from raypatch.desk.cure.releases import MEGABYTES, Releases
from raypatch.desk.cure.route import NearerPassError, Route
from raypatch.desk.cure.runner import CANNOT_TELL, Run, Runner
from raypatch.desk.cure.script_check import check_for
from raypatch.desk.cure.search import nearest
from raypatch.desk.folder.store import known_fixes
from raypatch.desk.source.source import Source
from raypatch.errors import PatchError, UsageError
from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.coverage import recorded_releases
from raypatch.node.catalog.flags import Flags
from raypatch.node.catalog.loading import load
from raypatch.node.catalog.model import Fix, Resolved
from raypatch.node.catalog.pairs import contents_with
from raypatch.node.catalog.releases import in_order, is_release, release_number
from raypatch.node.explain.question import explain
from raypatch.node.files.lock import locked
from raypatch.node.files.reading import digest
from raypatch.node.hints import command
from raypatch.node.target.listing import View
from raypatch.node.target.locate import Install
from raypatch.node.target.results import Cure, Definition
from raypatch.node.target.status import ray_of
from raypatch.node.target.survey import Survey

DEFAULT_FOLDER, DEFAULT_SECONDS = "fixes", 300.0
_FIRST_RUNS, _RUNS_IF_UNSTEADY = 2, 5
_LINES_SHOWN = 8
_DEFECT = 10


class Question(NamedTuple):
    words: Sequence[str]
    """A Python script and its arguments, or any command."""
    folder: str = DEFAULT_FOLDER
    name: str = ""
    seconds: float = DEFAULT_SECONDS
    passing: str = ""
    """A release that is known to pass."""
    has_builtin: bool = True

    @property
    def is_script(self) -> bool:
        return self.words[0].lower().endswith(".py")


def cure(question: Question, install: Install, say: Callable[[str], None] = lambda _: None) -> Cure:
    """The installed Ray is never changed."""
    _validate(question)
    stem = Path(question.words[0]).stem if question.is_script else "command"
    name = question.name or "cure-" + re.sub(r"[^a-z0-9]+", "-", stem.lower()).strip("-")[:40]
    work = Work(question.folder, Description().given_to(Fix(name.rstrip("-"), "")).name)
    with locked(install.lock_file, exclusive=False):
        survey = Survey(install)
        survey.files(())
    words = [install.interpreter.executable] * question.is_script + [*question.words]
    say(f"This runs `{shlex.join(question.words)}` some 30 times, with whatever that writes.")
    with Runner(words, question.seconds, say) as runner:
        return _Search(question, work, install, survey, runner).run()


def _validate(question: Question) -> None:
    if not (question.words and question.words[0]):
        raise UsageError("There is nothing to run.", "Name a script, or put a command after --.")
    if question.is_script and not os.path.isfile(question.words[0]):
        raise UsageError(f"There is no file {question.words[0]}.", "Check the script's path.")
    if not 0 < question.seconds < math.inf:
        raise UsageError("--timeout is not a positive number.", "Give it in seconds.")
    if question.passing and not is_release(question.passing):
        raise UsageError(f"{question.passing!r} is not a release.", "For example: --from 2.40.0")


class _Search:
    def __init__(
        self, question: Question, work: Work, install: Install, survey: Survey, runner: Runner
    ) -> None:
        self._question, self._work, self._runner = question, work, runner
        self._install, self._survey = install, survey
        self._ray = Source(survey.release, install.site, {})
        files = (Path(word.partition("::")[0]) for word in question.words)
        scripts = (file for file in files if file.suffix.lower() == ".py" and file.is_file())
        self._scripts = [file.read_bytes() for file in scripts]
        self._what = shlex.join([os.path.basename(question.words[0]), *question.words[1:]])
        self._facts: dict[str, Any] = {}

    def run(self) -> Cure:
        runs = [self._first_run() for _ in range(_FIRST_RUNS)]
        if self._count_failures(runs) != len(runs):
            runs += [self._first_run() for _ in range(_RUNS_IF_UNSTEADY - len(runs))]
            failed = sum(run.code != 0 for run in runs)
            if not failed:
                return self._result("passes", f"It passed all {len(runs)} runs.")
            alike = "" if failed == self._count_failures(runs) else ", and not always alike"
            return self._result("flaky", f"It failed {failed} of {len(runs)} runs{alike}.")
        self._failure, self._output = failure_of(*runs[0][:2]), runs[0].output
        record = digest(self._survey.record.data)
        packages = sorted(os.listdir(self._install.site))
        self._runner.look_for(self._failure, [record, packages, [*map(digest, self._scripts)]])
        try:
            found = (self._question.has_builtin and self._among_fixes()) or self._among_releases()
        except UnsteadyError:
            found = self._result("flaky", "Two runs on the same Ray gave different results.")
        self._runner.forget()
        return found

    def _first_run(self) -> Run:
        run = self._runner.run(self._ray)
        how = failure_of(run.code, run.output) if run.code != 0 else "passes"
        self._runner.report(run, f"Ray {self._ray.release} as it is", str(how))
        lines = run.output.strip().splitlines()[-_LINES_SHOWN:] or ["(nothing)"]
        ending = "It ended with:" + "".join(f"\n    {line[:300]}" for line in lines)
        if not run.imported:
            raise UsageError(
                f"The command never imported Ray from PYTHONPATH. {ending}",
                "If an error stops it before `import ray`, correct that. It must run Ray on this"
                " machine, and without `python -I`, `-E` or a container.",
            )
        if run.code == CANNOT_TELL:
            message = (
                f"The command exits {CANNOT_TELL} on this Ray, which says that it cannot tell."
            )
            raise UsageError(message, ending)
        return run

    @staticmethod
    def _count_failures(runs: Sequence[Run]) -> int:
        """How many are like the first of them."""
        failures = [failure_of(run.code, run.output) for run in runs if run.code != 0]
        return sum(failures[0].is_repeated_by(r.code, r.output) for r in runs) if failures else 0

    def _among_fixes(self) -> Cure | None:
        self._facts["pins"] = self._pins()
        catalog = known_fixes(self._work.folder)
        search = FixSearch(self._ray, self._survey, catalog, self._runner)
        if causing := search.causing():
            names, ray = causing
            self._confirm(ray, f"without {', '.join(names)}")
            detail = f"It passes without {', '.join(names)}."
            return self._result(
                "caused-by-fix", detail, names, ["apply", "--skip", ",".join(names)]
            )
        if curing := search.curing():
            names, ray = curing
            self._confirm(ray, f"with {', '.join(names)}")
            self._facts["cured_in"] = catalog.fixes[names[0]].cured_in if len(names) == 1 else None
            is_own = any(catalog.fixes[name] is not builtin().fixes.get(name) for name in names)
            action = [
                "apply",
                *["--patches", self._work.folder] * is_own,
                "--with",
                ",".join(names),
            ]
            return self._result(
                "cured-by-fix", f"It passes with {', '.join(names)}.", names, action
            )
        return None

    def _pins(self) -> tuple[str, ...]:
        log = Path(self._runner.folder, "output.log")
        log.write_text(self._output, encoding="utf-8")
        view = View(Flags(), self._survey.release, self._survey)
        matches = explain([str(log)], view, ray_of(self._install, self._survey), ()).matches
        return tuple(pin for match in matches for pin in match.pin or ())

    def _confirm(self, ray: Source, what: str) -> None:
        if not self._runner.judge(self._runner.run(ray), f"{what}, once more"):
            raise UnsteadyError

    def _among_releases(self) -> Cure:
        saving.require_free(self._work)
        releases, tried = Releases(self._install, self._runner.say), []

        def passes(release: str) -> bool | None:
            source = releases.get(release)
            tried.extend([release] * bool(source))
            return self._runner.passes(source, f"Ray {release}") if source else None

        given = self._question.passing
        for side in self._sides():
            most = math.ceil(math.log2(len(side))) + 1
            self._runner.say(
                f"Searching Ray {side[0]} to {side[-1]}. That takes about {most} of them, and "
                f"fetches some {MEGABYTES} MB for each that is not in the cache."
            )
            # The farthest may fail in the same way, since Ray broke it again or lacks the feature.
            for part in [side] if given else (side, side[: len(side) // 2], side[:1]):
                while found := nearest(part, passes):
                    failing, passing = (releases.get(each) if each else None for each in found)
                    route = Route(self._ray, releases, side, self._runner, self._clues())
                    try:
                        return self._between(failing or self._ray, passing or self._ray, route)
                    except NearerPassError as nearer:
                        part = side[: side.index(nearer.release) + 1]
        listed = ", ".join(in_order(tried)) or "none, since no other has a wheel for this Python"
        detail = f"No release passes. It tried {listed}. Name another with --from."
        return self._result("no-cure", f"Ray {given} does not pass." if given else detail)

    def _sides(self) -> list[list[str]]:
        """The later releases, and then the earlier ones, each from the nearest on."""
        own, given = release_number(self._ray.release), self._question.passing
        known = in_order([*recorded_releases(builtin().fixes.values()), *filter(None, [given])])
        later = [each for each in known if release_number(each) > own]
        earlier = [each for each in reversed(known) if release_number(each) < own]
        if given:
            return [side[: side.index(given) + 1] for side in (later, earlier) if given in side]
        return [side for side in (later, earlier) if side]

    def _clues(self) -> bytes:
        return b"\n".join([*self._scripts, self._output[-8000:].encode()])

    def _between(self, failing: Source, passing: Source, route: Route) -> Cure:
        if release_number(passing.release) > release_number(failing.release):
            self._facts["cured_in"] = passing.release
            said = f"Ray {passing.release} cured it"
        else:
            self._facts["broken_in"] = failing.release
            said = f"Ray {failing.release} broke it, and {passing.release} passes"
        difference, found = locate(failing, passing, self._runner, route.clues)
        if not found:
            detail = f"{said}. No change of Python code was found that does it."
            return self._result("needs-release", detail)
        work, survey = self._work, self._survey
        backporter = Backporter(self._ray, self._install, survey, self._runner, route, work.name)
        port = backporter.port(found, difference)
        if isinstance(port, Port):
            return self._backported(port, passing.release, said)
        saving.hand_out(work, self._what, found, difference, self._ray, survey)
        self._note(found, saving.diff_of_changes(found))
        self._facts["work"] = work.path
        detail = f"{said}. The port needs a person: {'; '.join(dict.fromkeys(port)).rstrip('.')}."
        action = ["commit", work.name, "--patches", work.folder]
        return self._result("located", detail, [work.name], action)

    def _backported(self, port: Port, origin: str, said: str) -> Cure:
        runner, work, survey = self._runner, self._work, self._survey
        self._confirm(port.ray, "with the port")
        if runner.judge(runner.run(self._ray), "without the port, once more") is not False:
            raise UnsteadyError
        check, is_checked = self._check(self._failure, port.ray)
        draft = saving.draft_of(work, survey, self._what, origin, port.contents)
        saved = saving.save(draft, survey, check, is_checked, runner.folder)
        self._note(port.changes, saving.diff_of_files(port.contents, survey))
        skipped = ",".join(_overlapping(Resolved(draft.fix, saved.row), survey))
        action = ["apply", "--patches", work.folder, *["--skip", skipped] * bool(skipped)]
        return self._result("backported", f"{said}. Saved in {saved.path}.", [work.name], action)

    def _check(self, failure: Failure, cured: Source) -> tuple[bytes, bool]:
        """A lone script becomes the check. Gives that, and whether it shows the defect go."""
        if not self._question.is_script or len(self._question.words) > 1:
            return b"", False
        runner, name = self._runner, os.path.basename(self._question.words[0])
        # It must give up on a hang before it is itself given up on.
        check = check_for(name, self._scripts[0], failure, 0.9 * runner.seconds)
        file = Path(runner.folder, "wrapped.py")
        file.write_bytes(check)
        words = [self._install.interpreter.executable, str(file)]
        for ray, what, wanted in ((self._ray, "without", _DEFECT), (cured, "with", 0)):
            run = runner.run(ray, command=words)
            result = "agrees" if run.code == wanted else "does not agree"
            runner.report(run, f"the saved check, {what} the port", result)
            if run.code != wanted:
                return check, False
        return check, True

    def _note(self, changes: Iterable[Change], diff: str) -> None:
        self._facts.update(definitions=tuple(Definition(*c.new) for c in changes), diff=diff)

    def _result(
        self, outcome: str, detail: str, fixes: Sequence[str] = (), action: Sequence[str] = ()
    ) -> Cure:
        words = tuple(shlex.split(command(*action))) if action else None
        ray = ray_of(self._install, self._survey)
        return Cure(ray, outcome, detail, self._runner.runs, tuple(fixes), words, **self._facts)


def _overlapping(new: Resolved, survey: Survey) -> list[str]:
    """The built-in fixes that `apply` could not add beside it."""
    found = (fix.resolve(survey.release, survey.stock_hash) for fix in builtin().fixes.values())
    near = [fix for fix in found if fix and fix.row.results.keys() & new.row.results.keys()]
    names = [fix.name for fix in near]
    for fix in load(near, survey.stock):
        with suppress(PatchError):
            contents_with([new, fix], survey.stock)
            names.remove(fix.name)
    return names
