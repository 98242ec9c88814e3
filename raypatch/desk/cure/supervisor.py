"""Run a command, and end every process that it started. Python runs this file as a script.

Its arguments are a time limit and the command. It prints the exit code, or null after a hang.
It stops early when its input is closed, and so also when raypatch is killed.
"""

from __future__ import annotations

import ctypes
import glob
import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    if sys.platform == "linux":  # so that daemons, as of `ray start`, become our children
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    deadline, code = time.monotonic() + float(sys.argv[1]), None
    environment = {**os.environ, "RAYPATCH_CURE_PID": str(os.getpid())}
    child = subprocess.Popen(
        sys.argv[2:], stdin=subprocess.DEVNULL, stdout=2, env=environment, start_new_session=True
    )
    while code is None and time.monotonic() < deadline:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child.pid:
            code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        elif not pid and select.select([0], [], [], 0.02)[0]:
            break
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    while children := _children():
        for pid in children:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    print(json.dumps(code), flush=True)


def _children() -> list[int]:
    found = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with suppress(OSError, IndexError), open(path, "rb") as stream:
            if int(stream.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(path.split("/")[2]))
    return found


if __name__ == "__main__":
    main()
