"""Run a fix's check.py, which shows the defect or its absence."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Callable, NamedTuple, TypeVar

from raypatch.desk.checks.forks import Parents
from raypatch.desk.source.marks import notes_in, with_marks, write_inside
from raypatch.desk.source.source import Source
from raypatch.errors import PatchError, UnsupportedError, seconds_setting
from raypatch.node.catalog.model import Contents, Fix, Row
from raypatch.node.files.programs import Finished, end_all
from raypatch.node.files.reading import as_utf8, read_file, sha256
from raypatch.node.files.signals import unwinding_on_signals
from raypatch.node.target.locate import release_of

OK, DEFECT, ABSENT, SKIPPED, ERROR = "ok", "defect", "absent", "skipped", "error"
_RESULTS = {0: OK, 10: DEFECT, 20: ABSENT, 77: SKIPPED}
_DEFAULT_SECONDS, _SECONDS_WITH_CLUSTER = 60, 600


Progress = Callable[[int, int], None]
"""Told how many are done, and of how many."""
T = TypeVar("T")
R = TypeVar("R")


class Verdict(NamedTuple):
    result: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.result} ({self.detail.rstrip('.')})" if self.detail else self.result


NO_CHECK = Verdict(SKIPPED, "This fix has no check.")


class Checker(Parents):
    """Runs checks on one installed Ray. Each gets a process and a temporary folder of its own."""

    def run(self, fix: Fix, contents: Contents) -> Verdict:
        """With `contents` in place of Ray's own files."""
        if not fix.check:
            return NO_CHECK
        usual = _SECONDS_WITH_CLUSTER if fix.check_needs.starts_cluster else _DEFAULT_SECONDS
        seconds = seconds_setting("RAYPATCH_CHECK_TIMEOUT", usual)
        try:
            script = _script(fix)
        except (OSError, PatchError, ValueError) as error:
            return Verdict(ERROR, f"{fix.check} cannot be read: {error}")
        if fix.check_needs.starts_cluster:
            return self._run_guarded(script, contents, seconds)
        done = None
        # macOS's own libraries are not safe to use after a fork.
        if sys.platform == "linux" and (
            parent := self.find(fix.check_needs.preload, contents, seconds)
        ):
            with self.sandbox(contents, script) as box:
                done = parent.run(box, seconds)
        if done is None:
            with self.sandbox(contents, script) as box:
                done = box.run((), seconds)
        return _verdict(done, seconds)

    def _run_guarded(self, script: bytes, contents: Contents, seconds: float) -> Verdict:
        """As under `cure`, it must not find or reach a cluster that it did not start."""
        try:
            guarded = with_marks(Source(release_of(self.install), self.install.site, contents), ())
        except UnsupportedError as error:
            return Verdict(ERROR, error.message)
        with self.sandbox(guarded.contents, script) as box:
            tree = Path(box.folder, "tree")
            write_inside(tree)
            box.environment["RAYPATCH_CURE_PID"] = str(os.getpid())
            done = box.run((), seconds)
            if foreign := notes_in(tree, "foreign"):
                return Verdict(ERROR, f"It was stopped before it connected to {foreign}.")
        return _verdict(done, seconds)


def in_parallel(
    function: Callable[[T], R], items: Sequence[T], progress: Progress = lambda done, total: None
) -> list[R]:
    """For a function that mostly waits for checks. A signal ends those too."""
    # More than the cores, so that a few checks that hang do not hold up the rest.
    with unwinding_on_signals(), ThreadPoolExecutor(min(max(os.cpu_count() or 1, 4), 8)) as pool:
        futures = [pool.submit(copy_context().run, function, item) for item in items]
        try:
            progress(0, len(items))
            for done, future in enumerate(as_completed(futures), 1):
                future.result()
                progress(done, len(items))
            return [future.result() for future in futures]
        except BaseException:
            for future in futures:
                future.cancel()
            while wait([future for future in futures if not future.done()], 0.05).not_done:
                end_all()  # again and again, since a thread may go on to start another
            raise


def check_hash(fix: Fix) -> str:
    """Of its check and the environment that it needs, however an editor has saved the file."""
    text = b""
    with suppress(FileNotFoundError, ValueError):
        text = _script(fix)
    lines = [line.rstrip() for line in text.rstrip().splitlines()]
    needs = (
        fix.check_needs.python,
        fix.check_needs.extras,
        fix.check_needs.packages,
        fix.check_needs.fixes,
    )
    return sha256(b"\n".join([ascii(needs).encode(), *lines]))[:12]


def has_shown_defect(fix: Fix) -> bool:
    """Until it has, an `ok` means nothing: the check may be unable to fail."""
    return check_hash(fix) in {row.checked for row in fix.rows if row.pairs}


def is_checked(fix: Fix, row: Row) -> bool:
    """Whether the fix's check, as it is now, decided the row."""
    return row.checked == check_hash(fix) and has_shown_defect(fix)


def _script(fix: Fix) -> bytes:
    script = read_file(fix.check)
    if script is None:
        raise FileNotFoundError("it is missing")
    return as_utf8(script)


def _verdict(done: Finished, seconds: float) -> Verdict:
    output, errors = _last_line(done.output), _last_line(done.errors)
    if done.code is None:
        hint = "RAYPATCH_CHECK_TIMEOUT sets that limit."
        return Verdict(ERROR, f"It did not end in {seconds:g} s. {hint}")
    if done.code in _RESULTS:
        return Verdict(_RESULTS[done.code], output)
    ending = f"was killed by signal {-done.code}" if done.code < 0 else f"exited with {done.code}"
    said = errors or output
    return Verdict(ERROR, f"It {ending}: {said}" if said else f"It {ending}.")


def _last_line(data: bytes) -> str:
    return data.decode(errors="replace").strip().rpartition("\n")[2].strip()[:300]
