"""Import some modules once, and fork for each check. Ray's Python runs this file as a script.

It prints the names that those imports asked for. Then each line of its input is a request.
"""

from __future__ import annotations

import gc
import importlib.util
import json
import os
import runpy
import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from typing import Any


class _Recorder:
    """A finder that finds nothing. It also sees the imports that fail."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self.names.append(name)


def main() -> None:
    requests, answer = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    recorder = _Recorder()
    sys.meta_path.insert(0, recorder)
    for name in sys.argv[1:]:
        if importlib.util.find_spec(name.partition(".")[0]):  # or the check finds that out itself
            importlib.import_module(name)
    sys.meta_path.remove(recorder)
    sys.stdout.flush()
    gc.freeze()  # so that a child's collector does not copy all of our memory
    with answer:
        json.dump(recorder.names, answer)
    parent = os.getpid()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in requests:
        if not os.fork():
            try:
                _watch(json.loads(line), parent)
            finally:
                os._exit(0)


def _watch(request: dict[str, Any], parent: int) -> None:
    """Run one check, end all that it started, and write its exit code, or null if it hung."""
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    deadline, child, code = time.monotonic() + request["seconds"], os.fork(), None
    if not child:
        _check(request["folder"], request["environment"])
    while code is None and time.monotonic() < deadline and os.getppid() == parent:
        time.sleep(0.005)
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    with open(f"{request['folder']}/code", "w") as stream:
        json.dump([code], stream)


def _check(folder: str, environment: dict[str, str]) -> None:
    os.setsid()
    os.chdir(f"{folder}/work")
    os.environ.update(environment)
    tempfile.tempdir = None
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(os.open(f"{folder}/{name}", os.O_WRONLY), descriptor)
    # From here on, modules come from the check's own tree.
    old, new = os.path.dirname(sys.argv[0]), f"{folder}/tree"
    modules = [getattr(module, "__dict__", {}) for module in [*sys.modules.values()]]
    packages = (names.get("__path__") for names in modules)
    for entries in (sys.path, *(each for each in packages if isinstance(each, list))):
        entries[:] = [entry.replace(old, new) for entry in entries]
    sys.argv[:], code = [f"{new}/script.py"], 0
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        code = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
    except BaseException:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    os._exit(code)


if __name__ == "__main__":
    main()
