"""Run a fix's check in the environment that its fix.json names, and build that if need be.

An environment that uv built is only links to uv's cache, so it is kept, with its check results.
One that pip built is hundreds of megabytes of copies, and is deleted after its release is checked.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import threading
from contextlib import ExitStack, suppress
from typing import NamedTuple

from raypatch.desk.checks.run import ABSENT, DEFECT, OK, SKIPPED, Checker, Verdict
from raypatch.desk.output import whole_file
from raypatch.desk.stock.installer import cache_path, find_installer, run_tool
from raypatch.desk.stock.rays import INSTALLED, StockRays, is_number
from raypatch.errors import RaypatchError, RefusedError, UnsupportedError, UsageError
from raypatch.node.catalog.model import CheckNeeds, Contents, Fix
from raypatch.node.files.lock import locked
from raypatch.node.files.programs import find_programs
from raypatch.node.files.reading import digest, read_file, sha256
from raypatch.node.files.staging import scratch_folder
from raypatch.node.stamp import hash_of
from raypatch.node.target.interpreter import Interpreter, find_interpreter, prefix_of
from raypatch.node.target.locate import Install, locate
from raypatch.node.target.survey import Survey


class Environment(NamedTuple):
    install: Install
    survey: Survey
    checker: Checker
    verdicts: str
    """The folder in which verdicts are kept for the versions that it has now."""


class Environments(ExitStack):
    """For one Ray. `check` may be called from several threads."""

    def __init__(
        self, survey: Survey, rays: StockRays | None = None, source: str = INSTALLED
    ) -> None:
        """With no `rays` it builds nothing, and every check runs on the installed Ray."""
        super().__init__()
        self.survey, self._source, self._rays = survey, source, rays
        self._interpreter = survey.tree.interpreter
        tree = survey.tree
        self._installed = self.enter_context(Checker(tree)) if isinstance(tree, Install) else None
        self._built: dict[object, Environment | RaypatchError] = {}
        self._lock = threading.Lock()
        self.may_update = True
        """Whether an environment from the cache first gets the newest packages that it allows."""

    def check(self, fix: Fix, contents: Contents) -> Verdict:
        if self._installed and (runs_in_any_environment(fix) or not self._rays):
            return self._installed.run(fix, contents)
        try:
            environment = self.get(fix.check_needs)
        except RaypatchError as error:
            return Verdict(SKIPPED, f"The check's environment cannot be built. {error.message}")
        paths = {*fix.paths, *contents}
        if any(environment.survey.stock_hash(p) != self.survey.stock_hash(p) for p in paths):
            return Verdict(SKIPPED, f"This Ray differs from the published {self.survey.release}.")
        files = sorted((path, digest(content)) for path, content in contents.items())
        key = hash_of([digest(read_file(fix.check)), fix.check_needs.preload, files])
        path = f"{environment.verdicts}/{key}"
        with suppress(ValueError, TypeError):
            return Verdict(*json.loads(read_file(path) or b""))
        verdict = environment.checker.run(fix, contents)
        # Another run may have updated the packages meanwhile.
        is_same = environment.verdicts == _verdicts(environment.install)
        if verdict.result in (OK, DEFECT, ABSENT) and is_same:
            with whole_file(path) as stream:
                stream.write(json.dumps(verdict).encode())
        return verdict

    def runnable(self, needs: CheckNeeds) -> tuple[Install, Survey]:
        """This Ray if it is installed, and otherwise an environment that has it."""
        if isinstance(self.survey.tree, Install):
            return self.survey.tree, self.survey
        return self.get(needs)[:2]

    def get(self, needs: CheckNeeds) -> Environment:
        key = (needs.python, frozenset(needs.extras), frozenset(needs.packages))
        with self._lock:
            if key not in self._built:
                try:
                    self._built[key] = self._build(needs)
                except RaypatchError as error:
                    self._built[key] = error
            found = self._built[key]
        if isinstance(found, RaypatchError):
            raise found
        return found

    def _build(self, needs: CheckNeeds) -> Environment:
        """A release may lack a wheel for a Python that it claims. Then the next one is used."""
        newer = needs._replace(python=needs.python and f"3.{int(needs.python[2:]) + 1}")
        lacking = cache_path("environments", f"{self.survey.release}-has-no-{needs.python}")
        if not os.path.exists(lacking):
            try:
                return self._install(needs)
            except RefusedError:
                if not needs.python or self._has_wheel(needs) or not self._has_wheel(newer):
                    raise
            os.makedirs(lacking, exist_ok=True)
        return self._install(newer)

    def _has_wheel(self, needs: CheckNeeds) -> bool:
        installer = find_installer(self._interpreter)
        with suppress(RefusedError), scratch_folder() as folder:
            installer.fetch(f"ray=={self.survey.release}", needs.python, folder)
            return True
        return False

    def _install(self, needs: CheckNeeds) -> Environment:
        wheel = "" if self._source == INSTALLED or is_number(self._source) else self._source
        tagged = re.search(r"-cp3(\d+)-", os.path.basename(wheel))
        wheels_python = f"3.{tagged[1]}" if tagged else ""
        version = self._supported(needs.python or wheels_python or self._interpreter.version)
        extras = f"[{','.join(sorted(needs.extras))}]" if needs.extras else ""
        ray = f"ray{extras}=={self.survey.release}"
        if wheel and wheels_python in ("", version):
            ray = os.path.abspath(wheel) + extras
        requirements = [ray, *sorted(needs.packages)]
        identity = [version, requirements, digest(self.survey.record.data) if wheel else None]
        name = f"{self.survey.release}-{sha256(json.dumps(identity).encode())[:12]}"
        folder = cache_path("environments", name)
        os.makedirs(folder, exist_ok=True)
        installer, python = find_installer(self._interpreter), f"{folder}/venv/bin/python"
        with locked(folder, exclusive=True):
            if not os.path.isdir(f"{folder}/verdicts"):
                if self._rays:
                    self._rays.note(f"Installing {' '.join(requirements)} for Python {version}")
                base = _python(version, self._interpreter)
                if not installer.is_uv:
                    self.callback(shutil.rmtree, folder, ignore_errors=True)
                run_tool([base, "-m", "venv", "--clear", "--without-pip", f"{folder}/venv"])
                installer.install(python, requirements)
                os.mkdir(f"{folder}/verdicts")
            elif self.may_update:
                with suppress(RefusedError):  # with no network, the versions that it has will do
                    installer.install(python, ["--upgrade", *requirements])
        interpreter = find_interpreter(python)
        own = tuple(entry for entry in interpreter.search_path if entry.startswith(folder + "/"))
        install = locate(interpreter._replace(search_path=own))
        checker = self.enter_context(Checker(install, write_bytecode=True))
        return Environment(install, Survey(install), checker, _verdicts(install))

    def _supported(self, version: str) -> str:
        """If this Ray no longer supports the Python that a check needs, its oldest one is used."""
        metadata = self.survey.tree.read(f"{self.survey.tree.info}/METADATA") or b""
        oldest = re.search(rb"(?m)^Requires-Python:.*>= ?3\.(\d+)", metadata)
        return f"3.{max(int(version[2:]), int(oldest[1]) if oldest else 0)}"


def runs_in_any_environment(fix: Fix) -> bool:
    return not (fix.check_needs.python or fix.check_needs.packages)


def _verdicts(install: Install) -> str:
    versions = sorted(name for name in os.listdir(install.site) if name.endswith(".dist-info"))
    return f"{os.path.dirname(prefix_of(install.site))}/verdicts/{hash_of(versions)[:12]}"


def _python(version: str, own: Interpreter) -> str:
    if own.version == version:
        return own.executable
    for program in find_programs(f"python{version}"):
        with suppress(UsageError):  # a pyenv shim may be on PATH, and yet not run
            return find_interpreter(program).executable
    raise UnsupportedError(f"There is no python{version} on PATH.", "Install it.")
