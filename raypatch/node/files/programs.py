"""Find a program, and run it so that it can neither ask a question nor outlast the run."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from raypatch.node.files.signals import unwinding_on_signals

if TYPE_CHECKING:
    from subprocess import Popen

_groups: set[int] = set()


class Finished(NamedTuple):
    code: int | None
    """None if it ran out of time."""
    output: bytes = b""
    errors: bytes = b""


def find_programs(name: str, environment: Mapping[str, str] | None = None) -> Iterator[str]:
    """Each file that a shell could run under this name, in the order of PATH."""
    folders = [""] if os.sep in name else os.get_exec_path(environment)
    paths = (os.path.join(folder, name) for folder in folders)
    return (path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK))


def run_program(
    command: Sequence[str], seconds: float, data: bytes = b"", **settings: Any
) -> Finished:
    """`data` is its input. `settings` are those of `subprocess.Popen`."""
    from subprocess import TimeoutExpired

    with started(command, **settings) as process, suppress(TimeoutExpired):
        output, errors = process.communicate(data, seconds)
        return Finished(process.returncode, output or b"", errors or b"")
    return Finished(None)


@contextmanager
def started(command: Sequence[str], **settings: Any) -> Iterator[Popen[bytes]]:
    """It has pipes and no terminal. It ends with the block, and so does all that it started."""
    from subprocess import PIPE, Popen

    settings = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, **settings}
    with unwinding_on_signals(), Popen(command, start_new_session=True, **settings) as process:
        _groups.add(process.pid)
        try:
            yield process
        finally:
            _kill(process.pid)
            _groups.discard(process.pid)


def end_all() -> None:
    """Kill the programs that other threads are waiting for."""
    for group in list(_groups):
        _kill(group)


def ends_in_time(command: list[str], seconds: float, environment: Mapping[str, str]) -> bool:
    """Run it with no input or output. Importing `subprocess` would be 5% of a first `apply`."""
    silent = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    spawn = partial(os.posix_spawn, command[0], command, environment, file_actions=silent)
    try:
        pid = spawn(setsid=True)  # with a controlling terminal it could wait at a prompt
    except NotImplementedError:  # this Python was built for an old C library
        pid = spawn(setpgroup=0)
    deadline = time.monotonic() + seconds
    with suppress(ChildProcessError):  # SIGCHLD is ignored, so the system has reaped it
        try:
            while not os.waitpid(pid, os.WNOHANG)[0]:
                if time.monotonic() > deadline:
                    _kill(pid)
                time.sleep(0.0002)
        finally:
            _kill(pid)
    return time.monotonic() < deadline


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
