"""Run a script against Ray with some files replaced, without changing the install.

The script imports Ray from a temporary tree of links to the installed files, in which only the
changed files are real. This also works for data files, and for any process that the script starts.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, NamedTuple, TypeVar

from raypatch.node.catalog.model import Contents
from raypatch.node.files.limits import MIB
from raypatch.node.files.signals import unwinding_on_signals
from raypatch.node.files.staging import temporary_folder
from raypatch.node.sandbox.mirror import mirror
from raypatch.node.sandbox.owner import User, hand_over, owner_of, temporary_root
from raypatch.node.target.locate import Install

T = TypeVar("T")
R = TypeVar("R")

_SETTINGS = {
    "RAYPATCH_HOOK": "off",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # or a call such as ray.put() would start a cluster
    # By default, Ray and its libraries contact outside addresses to learn where they are running.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "TPU_VISIBLE_CHIPS": "",
    "GRPC_DNS_RESOLVER": "native",
    "AWS_EC2_METADATA_DISABLED": "true",
    "OPENBLAS_NUM_THREADS": "1",  # or importing NumPy starts a busy thread for each core
}
_LAUNCHER = b"""
import atexit, gc, runpy, sys
atexit.register(gc.freeze)  # or a fifth of the time goes on collecting garbage at the exit
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
_running: set[subprocess.Popen[bytes]] = set()


class Finished(NamedTuple):
    code: int | None
    """None if it ran out of time."""
    output: str
    errors: str


def run_script(
    install: Install,
    contents: Contents,
    script: bytes,
    arguments: Sequence[str] = (),
    *,
    seconds: float,
    write_bytecode: bool = False,
) -> Finished:
    """Root runs it as Ray's owner. Whatever it started is ended with it.

    `write_bytecode` is for an environment of our own, in which many scripts will run.
    """
    python = install.interpreter.executable
    user = owner_of(python, install.path("ray/")) if os.geteuid() == 0 else None
    with temporary_folder(temporary_root(user)) as top:
        tree, work = f"{top}/tree", f"{top}/work"
        os.mkdir(tree)
        os.mkdir(work)
        mirror(install.path("ray"), f"{tree}/ray", contents, write_bytecode)
        files = {f"{tree}/raypatch-launcher.py": _LAUNCHER, f"{tree}/script.py": script}
        for path, content in files.items():
            with open(path, "wb") as stream:
                stream.write(content)
        if user:
            hand_over(top, user)
        flags = [] if write_bytecode else ["-B"]
        command = [*(user.prefix if user else []), python, *flags, *files, *arguments]
        return _run(command, _environment(tree, work, user), work, seconds)


def side_by_side(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """For a function that mostly waits for scripts. A signal ends those too."""
    # More than the cores, so that a few scripts that hang do not hold up the rest.
    with unwinding_on_signals(), ThreadPoolExecutor(min(max(os.cpu_count() or 1, 4), 8)) as pool:
        futures = [pool.submit(function, item) for item in items]
        try:
            return [future.result() for future in futures]
        except BaseException:
            for future in futures:
                future.cancel()
            for process in list(_running):
                _kill(process)
            raise


def _environment(tree: str, work: str, user: User | None) -> dict[str, str]:
    isolated = sys.flags.ignore_environment
    inherited = {k: v for k, v in os.environ.items() if not (isolated and k.startswith("PYTHON"))}
    inherited.pop("RAY_ADDRESS", None)  # no script may reach a cluster by accident
    paths = filter(None, inherited.get("PYTHONPATH", "").split(os.pathsep))
    return {
        **inherited,
        **_SETTINGS,
        **({"HOME": user.home} if user else {}),
        "PYTHONPATH": os.pathsep.join([tree, *map(os.path.abspath, paths)]),
        "TMPDIR": work,
        "RAY_TMPDIR": work,
    }


def _run(command: list[str], environment: dict[str, str], work: str, seconds: float) -> Finished:
    # Files, not pipes: a child that the script leaves behind would hold a pipe open.
    with tempfile.TemporaryFile(dir=work) as output, tempfile.TemporaryFile(dir=work) as errors:
        process = subprocess.Popen(
            command,
            cwd=work,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        _running.add(process)
        code = None
        try:
            with suppress(subprocess.TimeoutExpired):
                code = process.wait(seconds)
        finally:
            _kill(process)
            process.wait()
            _running.discard(process)
        return Finished(code, _tail(output), _tail(errors))


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _tail(stream: IO[bytes]) -> str:
    stream.seek(max(stream.seek(0, os.SEEK_END) - 4 * MIB, 0))
    return stream.read().decode(errors="replace")
