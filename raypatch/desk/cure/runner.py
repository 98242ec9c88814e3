"""Run the user's command on a copy of some Ray, and keep the verdicts until the search ends."""

from __future__ import annotations

import glob
import json
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from raypatch.desk.cure.failure import Failure, wording_of
from raypatch.desk.source.marks import notes_in, with_marks, write_inside
from raypatch.desk.source.source import Place, Source
from raypatch.desk.stock.installer import cache_path
from raypatch.errors import RefusedError, UsageError, naming
from raypatch.node.files.programs import started
from raypatch.node.files.reading import MIB, digest
from raypatch.node.files.staging import temporary_folder
from raypatch.node.sandbox.mirror import mirror
from raypatch.node.stamp import hash_of
from raypatch.node.target.interpreter import script_text

CANNOT_TELL = 125
_DISK_FULL = "No space left on device"
_WORDS = {True: "passes", False: "fails", None: "tells nothing"}


class Run(NamedTuple):
    code: int | None
    """None if it hung."""
    output: str
    ran: list[Place]
    """In the order in which each first ran."""
    imported: set[str]
    seconds: float
    release: str


class Runner(ExitStack):
    def __init__(self, command: Sequence[str], seconds: float, say: Callable[[str], None]) -> None:
        super().__init__()
        self.command, self.seconds, self.say = command, seconds, say
        self.runs = 0
        self._failure = Failure(0)
        self._verdicts: dict[str, bool | None] = {}
        self._imported: dict[str, set[str]] = {}
        self._outputs: dict[str, str] = {}
        self._first_failures: dict[str, str] = {}
        """The output, by release."""
        self._undone: set[str] = set()
        self._journal = ""
        # Ray's sockets lie under this folder, and their paths must be short.
        self.folder = self.enter_context(temporary_folder("/tmp"))
        self._bytecode = cache_path("cure", "bytecode")
        self.callback(shutil.rmtree, self._bytecode + self.folder, ignore_errors=True)
        self.push(self._drop_bytecode_after_a_refusal)
        self._remover = self.enter_context(ThreadPoolExecutor(1))

    def look_for(self, failure: Failure, circumstances: object) -> None:
        """An interrupted search for this failure, in the same circumstances, goes on."""
        self._failure = failure
        name = hash_of([[*self.command], os.getcwd(), ascii(failure), circumstances])
        self._journal = cache_path("cure", f"{name}.jsonl")
        os.makedirs(cache_path("cure"), exist_ok=True)
        with suppress(FileNotFoundError, ValueError), open(self._journal) as stream:
            self._verdicts.update(map(json.loads, stream))

    def forget(self) -> None:
        """The command may read any file, so its verdicts do not outlast one search."""
        Path(self._journal).unlink(missing_ok=True)

    def passes(self, source: Source, what: str) -> bool | None:
        """None if the run tells nothing. The same Ray is not run twice."""
        key = _key(source)
        if key not in self._verdicts:
            run = self.run(source)
            self._verdicts[key] = self.judge(run, what, by_wording=True)
            if self._verdicts[key] is None:
                self._outputs[key] = run.output
            else:
                with open(self._journal, "a") as stream:
                    stream.write(json.dumps([key, self._verdicts[key]]) + "\n")
        return self._verdicts[key]

    def odd_output(self, source: Source) -> str:
        """Of the run on this Ray, if `passes` found that it tells nothing."""
        return self._outputs.get(_key(source), "")

    def judge(self, run: Run, what: str, *, by_wording: bool = False) -> bool | None:
        """`by_wording` tells two errors of one name apart, by the first run of the same release."""
        if is_same := self._failure.is_repeated_by(run.code, run.output):
            outputs = self._first_failures.setdefault(run.release, run.output), run.output
            first, own = (wording_of(o, or_last_line=run.release in self._undone) for o in outputs)
            is_same = first == own or not by_wording
        verdict = True if run.code == 0 else False if is_same else None
        self.report(run, what, _WORDS[verdict])
        if verdict is None and _DISK_FULL in run.output:
            hint = "Free some space, and run it again. The search goes on where it stopped."
            raise RefusedError("The command failed because a disk is full.", hint)
        return verdict

    def word_alike(self, passing: Source, failing: Source) -> None:
        """A release that passes has no error of its own by which to tell the failure's return.

        No pass confirms what undoing finds, so there even a last line must be alike.
        """
        self._first_failures.setdefault(passing.release, self._first_failures[failing.release])
        self._undone.add(passing.release)

    def report(self, run: Run, what: str, result: str) -> None:
        self.say(f"  {self.runs:>2}. {what}: {result} ({run.seconds:.1f} s)")

    def run(self, source: Source, traced: Sequence[Place] = (), command: Sequence[str] = ()) -> Run:
        """`ran` has those of `traced` that ran, in any process."""
        self.runs += 1
        tree, temporary = (Path(self.folder, f"{self.runs}{end}") for end in ("", "t"))
        for folder in (tree, temporary):
            folder.mkdir()
        mirror(f"{source.site}/ray", f"{tree}/ray", with_marks(source, traced).contents, False)
        for info in glob.glob(f"{glob.escape(source.site)}/ray-*.dist-info"):
            os.symlink(info, tree / os.path.basename(info))
        write_inside(tree)
        self._share_bytecode(tree, source)
        environment = self._environment([str(tree), *source.beside], str(temporary))
        began = time.monotonic()
        code, output = self._supervise(command or self.command, environment, temporary)
        seconds = time.monotonic() - began
        self._require_space()
        ran, paths, foreign = (notes_in(tree, name) for name in ("ran", "imported", "foreign"))
        for folder in (tree, temporary):
            self._remover.submit(shutil.rmtree, folder, ignore_errors=True)
        if foreign:
            raise UsageError(
                f"The command connects to {foreign}, which is not a cluster that it started. "
                "It was stopped before it did.",
                "Let it start a cluster of its own, as with ray.init() and no address.",
            )
        imported = set(paths.splitlines())
        self._imported.setdefault(_key(source), imported)
        places = [traced[int(number)] for number in dict.fromkeys(ran.split())]
        return Run(code, output, places, imported, seconds, source.release)

    def imported(self, source: Source) -> set[str]:
        """The files of this Ray that the command loads, in any process."""
        if _key(source) not in self._imported:
            self.judge(self.run(source), f"Ray {source.release}, to see which files it loads")
        return self._imported[_key(source)]

    def _share_bytecode(self, tree: Path, source: Source) -> None:
        """Compiling Ray costs more than a small script does, so later searches get the result."""
        link, kept = (Path(f"{self._bytecode}{each}") for each in (tree, source.site))
        for folder in (link.parent, kept):
            folder.mkdir(parents=True, exist_ok=True)
        link.symlink_to(kept)

    def _require_space(self) -> None:
        """A run on a full disk may fail for that alone, and need not say so."""
        for folder in (cache_path("cure"), self.folder, tempfile.gettempdir()):
            with naming(folder), tempfile.TemporaryFile(dir=folder) as stream:
                stream.write(bytes(MIB))

    def _drop_bytecode_after_a_refusal(self, _: object, error: object, __: object) -> None:
        """On a full disk, Python cuts its bytecode short with no error, and then cannot load it."""
        if isinstance(error, (OSError, RefusedError)):
            shutil.rmtree(self._bytecode, ignore_errors=True)

    def _environment(self, folders: list[str], temporary: str) -> dict[str, str]:
        environment = dict(os.environ)
        for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS", "PYTHONDONTWRITEBYTECODE"):
            environment.pop(name, None)
        if "RAY_AUTH_TOKEN_PATH" not in environment:  # or Ray 2.61 would write one into ~/.ray
            environment.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(16))
        paths = filter(None, [*folders, environment.get("PYTHONPATH")])
        return {
            **environment,
            "PYTHONPATH": os.pathsep.join(paths),
            "PYTHONPYCACHEPREFIX": self._bytecode,
            "RAYPATCH_HOOK": "off",
            "RAY_TMPDIR": temporary,
            "RAY_USAGE_STATS_ENABLED": "0",
        }

    def _supervise(
        self, command: Sequence[str], environment: dict[str, str], folder: Path
    ) -> tuple[int | None, str]:
        script = script_text("desk/cure/supervisor.py")
        words = [sys.executable, "-I", "-S", "-c", script, str(self.seconds), *command]
        with open(folder / "output", "w+b") as stream:
            with started(words, env=environment, stderr=stream) as process:
                try:
                    said = process.stdout.read() if process.stdout else b""
                finally:
                    process.communicate()  # closes its input, and waits until it has cleared up
            stream.seek(max(stream.seek(0, os.SEEK_END) - MIB, 0))
            output = stream.read().decode(errors="replace")
        if not said:
            reason = output.strip().rpartition("\n")[2]
            raise RefusedError(f"{command[0]} cannot be run: {reason}", "Check the command.")
        return json.loads(said), output


def _key(source: Source) -> str:
    files = sorted((path, digest(content)) for path, content in source.contents.items())
    return hash_of([source.site, [*source.beside], files])
