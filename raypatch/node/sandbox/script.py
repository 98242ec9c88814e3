"""Run a script against Ray with some files replaced, without changing the install.

The script imports Ray from a temporary tree of links to the installed files, in which only the
changed files are real. This also works for data files, and for any process that the script starts.
"""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, NamedTuple

from raypatch.node.catalog.model import Contents
from raypatch.node.files.programs import Finished, started
from raypatch.node.files.reading import MIB
from raypatch.node.files.staging import temporary_folder
from raypatch.node.sandbox.mirror import mirror
from raypatch.node.sandbox.owner import User, hand_over, owner_of, temporary_root
from raypatch.node.target.locate import Install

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


class Sandbox(NamedTuple):
    """A temporary folder with the tree, the script, and files for what that prints."""

    folder: str
    command: list[str]
    environment: dict[str, str]
    streams: dict[str, BinaryIO]
    """Files, and not pipes: a child that the script leaves behind would hold a pipe open."""

    def run(self, arguments: Sequence[str], seconds: float) -> Finished:
        settings = {"cwd": f"{self.folder}/work", "env": self.environment, **self.streams}
        command, code = [*self.command, *arguments], None
        with started(command, stdin=subprocess.DEVNULL, **settings) as process:  # noqa: SIM117
            with suppress(subprocess.TimeoutExpired):
                code = process.wait(seconds)
        return self.finished(code)

    def finished(self, code: int | None) -> Finished:
        for stream in self.streams.values():
            stream.seek(max(stream.seek(0, os.SEEK_END) - 4 * MIB, 0))
        return Finished(code, *(stream.read() for stream in self.streams.values()))


@contextmanager
def sandbox(
    install: Install, contents: Contents, script: bytes, *, write_bytecode: bool = False
) -> Iterator[Sandbox]:
    """Root runs the script as Ray's owner. `write_bytecode` is for an environment of our own."""
    python = install.interpreter.executable
    user = owner_of(python, install.path("ray/")) if os.geteuid() == 0 else None
    with temporary_folder(temporary_root(user)) as top, ExitStack() as stack:
        tree, work = f"{top}/tree", f"{top}/work"
        os.mkdir(tree)
        os.mkdir(work)
        mirror(install.path("ray"), f"{tree}/ray", contents, write_bytecode)
        files = {f"{tree}/raypatch-launcher.py": _LAUNCHER, f"{tree}/script.py": script}
        for path, content in files.items():
            with open(path, "wb") as stream:
                stream.write(content)
        streams: dict[str, BinaryIO] = {
            name: stack.enter_context(open(f"{top}/{name}", "w+b")) for name in ("stdout", "stderr")
        }
        if user:
            hand_over(top, user)
        flags = [] if write_bytecode else ["-B"]
        command = [*(user.prefix if user else []), python, *flags, *files]
        yield Sandbox(top, command, _environment(tree, work, user), streams)


def _environment(tree: str, work: str, user: User | None) -> dict[str, str]:
    isolated = sys.flags.ignore_environment
    inherited = {k: v for k, v in os.environ.items() if not (isolated and k.startswith("PYTHON"))}
    for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):
        inherited.pop(name, None)  # no script may reach a cluster by accident
    paths = filter(None, inherited.get("PYTHONPATH", "").split(os.pathsep))
    own = {"PYTHONPATH": os.pathsep.join([tree, *map(os.path.abspath, paths)]), "TMPDIR": work}
    home = {"HOME": user.home} if user else {}
    return {**inherited, **_SETTINGS, **home, **own, "RAY_TMPDIR": work}
