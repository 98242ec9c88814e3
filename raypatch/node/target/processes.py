"""Find the processes of an install that started before its last change, and so run old code."""

from __future__ import annotations

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from raypatch.node.files.programs import run_program

_MARKER = "raypatch-started-"
"""The import hook makes the same marker as `mark_as_fresh`, with code of its own."""
_MARKER_DESCRIPTOR = 100  # or above, clear of those that shell scripts pick
_SLACK_SECONDS = 0.02  # start times are rounded down, and no process loads Ray this soon


class _Process(NamedTuple):
    pid: int
    started: float
    arguments: list[str]


def older_processes(package: str, changed: float) -> tuple[int, ...]:
    folders = {package + "/", os.path.realpath(package) + "/"}
    processes = _from_proc() if os.path.exists("/proc/self/stat") else _from_ps()
    older = (process for process in processes if process.started + _SLACK_SECONDS < changed)
    ours = (process for process in older if any(_runs(process, folder) for folder in folders))
    return tuple(sorted(process.pid for process in ours if _marked_at(process) < changed))


def mark_as_fresh(changed: float) -> None:
    """Note that this process, even if it is older than the change, has yet to load Ray.

    The note is an open, deleted file with the time in its name. It outlasts an exec, shows in
    /proc, and leaves the environment as it is.
    """
    own = _process("self") if os.path.exists("/proc/self/stat") else None
    if own and own.started < changed:
        import tempfile

        with suppress(OSError):  # it would only be listed as needing a restart
            descriptor, path = tempfile.mkstemp(prefix=f"{_MARKER}{time.time():.6f}-")
            os.unlink(path)
            fcntl.fcntl(descriptor, fcntl.F_DUPFD, _MARKER_DESCRIPTOR)  # this copy is inherited


def _runs(process: _Process, folder: str) -> bool:
    program, *arguments = process.arguments
    is_python = os.path.basename(program).lower().startswith("python")
    if program.startswith(folder):  # the raylet and the GCS
        return True
    if is_python and any(argument.startswith(folder) for argument in arguments[:3]):
        return True
    if is_python and [os.path.basename(argument) for argument in arguments[:2]] == ["ray", "start"]:
        return False  # it only watches its children, and may be the one whose import patched Ray
    # Workers rename themselves, and a driver is any program. Both have Ray's library mapped.
    return os.fsencode(folder) in _read(f"/proc/{process.pid}/maps")


def _marked_at(process: _Process) -> float:
    """A time at which it had not loaded Ray yet, or 0 if none is known."""
    folder = f"/proc/{process.pid}"
    times: list[str] = []
    with suppress(OSError):
        for name in os.listdir(f"{folder}/fd"):
            with suppress(OSError):  # it was closed meanwhile
                times += re.findall(rf"/{_MARKER}(\d+\.\d+)-", os.readlink(f"{folder}/fd/{name}"))
    return max(map(float, times), default=0)


def _from_proc() -> Iterator[_Process]:
    return filter(None, map(_process, filter(str.isdecimal, os.listdir("/proc"))))


def _process(name: str) -> _Process | None:
    command = _read(f"/proc/{name}/cmdline")  # kernel threads and zombies have none
    facts = _read(f"/proc/{name}/stat") if command else b""
    if not facts:
        return None
    booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    started = booted + int(facts.rpartition(b")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
    return _Process(int(facts.split()[0]), started, os.fsdecode(command).split("\0"))


def _from_ps() -> Iterator[_Process]:
    command = ["/bin/ps", "-Aww", "-o", "pid=", "-o", "etime=", "-o", "args="]
    with suppress(OSError):
        listing = run_program(command, seconds=10).output
        now = time.time()
        for pid, elapsed, *arguments in map(str.split, os.fsdecode(listing).splitlines()):
            parts = reversed(elapsed.replace("-", ":").split(":"))
            seconds = sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400)))
            yield _Process(int(pid), now - seconds, arguments or [""])


def _read(path: str) -> bytes:
    """Empty if the process has ended, or is another user's."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)  # `open` would triple the system calls
        try:
            return b"".join(iter(lambda: os.read(descriptor, 2**16), b""))
        finally:
            os.close(descriptor)
    return b""
