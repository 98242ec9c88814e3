"""Start a check as a fork of a process that has imported its slow modules already.

A fork keeps its parent's modules. So it is used only if the check allows it, and only from a
parent that never asked for a file in which the check's Ray differs from the installed one.
"""

from __future__ import annotations

import json
import select
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial

from raypatch.node.files.names import module_of, vendored_folder
from raypatch.node.files.programs import Finished, started
from raypatch.node.files.reading import read_file
from raypatch.node.files.streams import write_whole
from raypatch.node.sandbox.script import Sandbox, sandbox
from raypatch.node.target.interpreter import script_text
from raypatch.node.target.locate import Install

_GRACE_SECONDS = 5


class Parent:
    def __init__(self, process: subprocess.Popen[bytes], seconds: float) -> None:
        self._process, self._lock = process, threading.Lock()
        self.asked_for: set[str] | None = None
        """None if its imports failed."""
        if process.stdout and select.select([process.stdout], [], [], seconds)[0]:
            with suppress(ValueError):  # start-up code may have printed something first
                self.asked_for = set(json.loads(process.stdout.read().rpartition(b"\n")[2]))

    def run(self, box: Sandbox, seconds: float) -> Finished | None:
        """None if this parent has died."""
        request = {"folder": box.folder, "environment": box.environment, "seconds": seconds}
        with self._lock, suppress(BrokenPipeError):
            if self._process.stdin:
                write_whole(self._process.stdin.fileno(), json.dumps(request).encode() + b"\n")
        deadline = time.monotonic() + seconds + _GRACE_SECONDS
        while self._process.poll() is None:
            with suppress(ValueError):  # it is not written yet
                return box.finished(json.loads(read_file(f"{box.folder}/code") or b"")[0])
            if time.monotonic() > deadline:
                return box.finished(None)
            time.sleep(0.005)
        return None


class Parents(ExitStack):
    """Starts each parent when it is first needed, from any thread, and ends them all at its end."""

    def __init__(self, install: Install, write_bytecode: bool = False) -> None:
        super().__init__()
        self.install = install
        self.sandbox = partial(sandbox, install, write_bytecode=write_bytecode)
        self._started: dict[Sequence[str], Parent] = {}
        self._locks: dict[Sequence[str], threading.Lock] = defaultdict(threading.Lock)

    def find(self, preload: Sequence[str], changed: Iterable[str], seconds: float) -> Parent | None:
        """One with all these modules, or else with only `ray` of Ray's, or else none of Ray's."""
        differing = {"" if vendored_folder(path) else module_of(path) for path in changed}
        for left_out in ((), ("ray.",), ("ray.", "ray")):
            modules = tuple(n for n in preload if n not in left_out and n[:4] not in left_out)
            # Starting a parent takes long, and one for a package that has changed is seldom of use.
            packages = tuple(f"{name}." for name in modules if name != "ray")
            is_changed = "" in differing or any(name.startswith(packages) for name in differing)
            if modules and not is_changed:
                parent = self._parent(modules, seconds)
                if parent.asked_for is not None and parent.asked_for.isdisjoint(differing):
                    return parent
        return None

    def _parent(self, modules: Sequence[str], seconds: float) -> Parent:
        with self._locks[modules]:
            if modules not in self._started:
                script = script_text("desk/checks/parent.py").encode()
                box = self.enter_context(self.sandbox({}, script))
                settings = {"cwd": box.folder, "env": box.environment, "stderr": subprocess.DEVNULL}
                process = self.enter_context(started([*box.command, *modules], **settings))
                self._started[modules] = Parent(process, seconds)
            return self._started[modules]
