"""Find the system's `patch`, and run it so that it can neither ask a question nor hang a run."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress
from functools import partial

TIMEOUT_SECONDS = 5
_ENVIRONMENT = {"LC_ALL": "C"}  # POSIXLY_CORRECT, VERSION_CONTROL and PATCH_GET all change it


def find_program() -> str | None:
    for folder in filter(os.path.isabs, os.get_exec_path()):
        program = os.path.join(folder, "patch")
        if os.path.isfile(program) and os.access(program, os.X_OK):
            return program
    return None


def run_program(command: list[str]) -> bool:
    """Whether it ended in time. Its exit code and output are not trusted, so they are dropped.

    This does without `subprocess`, which takes longer to import than `patch` takes to run.
    """
    silent = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    spawn = partial(os.posix_spawn, command[0], command, _ENVIRONMENT, file_actions=silent)
    try:
        pid = spawn(setsid=True)  # with a controlling terminal it could wait at a prompt
    except NotImplementedError:  # this Python was built for an old C library
        pid = spawn(setpgroup=0)
    deadline, has_ended = time.monotonic() + TIMEOUT_SECONDS, False
    try:
        while not (has_ended := _wait(pid, os.WNOHANG)) and time.monotonic() < deadline:
            time.sleep(0.0002)
    finally:
        if not has_ended:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
            _wait(pid, 0)
    return has_ended


def _wait(pid: int, flags: int) -> bool:
    try:
        return os.waitpid(pid, flags)[0] == pid
    except ChildProcessError:  # our parent left SIGCHLD ignored, so the system has reaped it
        return True
