"""The Python whose Ray we act on: this one, or the one that --python names."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from raypatch.errors import RefusedError, UsageError
from raypatch.node.files.programs import find_programs, run_program
from raypatch.node.target import compiler

_TIMEOUT_SECONDS = 300
_WHAT_IT_TAKES = "--python takes an interpreter, or the folder of a virtual environment."
_MARK = b"\0raypatch\0"  # start-up code may print something first
_PROBE = f"""
import os, sys
facts = [sys.implementation.cache_tag, *filter(None, sys.path)]
sys.stdout.buffer.write({_MARK!r} + b"\\0".join(map(os.fsencode, facts)) + {_MARK!r})
"""


class Interpreter(NamedTuple):
    executable: str
    tag: str
    """As in the names of its .pyc files, such as cpython-311."""
    search_path: tuple[str, ...]

    @property
    def version(self) -> str:
        """Such as 3.11."""
        return "3." + "".join(filter(str.isdecimal, self.tag))[1:]

    def compile(self, jobs: Sequence[compiler.CompileJob]) -> list[compiler.Compiled]:
        """Grammar and bytecode differ between versions, so another Python compiles for itself."""
        if not jobs or self.tag == sys.implementation.cache_tag:
            return compiler.build(jobs)
        script = script_text("node/target/compiler.py")
        output = _run([self.executable, "-I", "-S", "-B", "-c", script], marshal.dumps([*jobs], 4))
        outcomes: list[compiler.Compiled] = marshal.loads(output)
        return outcomes

    def starts_with_finder(self, module: str) -> bool:
        """Whether a fresh process has an import finder from this module before any code runs."""
        found = f"{module!r} in [type(finder).__module__ for finder in sys.meta_path]"
        script = f"import sys; sys.stdout.buffer.write({_MARK!r} * ({found}))"
        return _MARK in _run([self.executable, "-B", "-c", script])


def find_interpreter(python: str | os.PathLike[str] | None = None) -> Interpreter:
    """`python` is an interpreter, a command on PATH, or the folder of a virtual environment."""
    if python is None:
        return Interpreter(sys.executable, sys.implementation.cache_tag, tuple(sys.path))
    executable = _executable(os.fspath(python))
    try:
        return probe(executable)
    except (RefusedError, OSError, ValueError) as error:
        raise UsageError(
            f"{executable} does not run as Python 3.",
            _WHAT_IT_TAKES,
        ) from error


def probe(
    executable: str, flags: Sequence[str] = (), environment: Mapping[str, str] | None = None
) -> Interpreter:
    """Ask a Python about itself. Raises RefusedError, OSError or ValueError if it is none."""
    _, facts, _ = _run([executable, *flags, "-B", "-c", _PROBE], b"", environment).split(_MARK)
    tag, *search_path = map(os.fsdecode, facts.split(b"\0"))
    return Interpreter(executable, tag, tuple(search_path))


def prefix_of(site: str) -> str:
    """The folder of the environment that has this site-packages."""
    return os.path.normpath(f"{site}/../../..")  # up from lib/python3.N/site-packages


def script_text(name: str) -> str:
    """The text of one of our files that runs elsewhere. This works inside a bundle too."""
    import pkgutil

    return (pkgutil.get_data("raypatch", name) or b"").decode()


def _executable(python: str) -> str:
    candidates = [os.path.join(python, "bin", "python"), python, *find_programs(python)]
    for candidate in candidates:
        if python and os.path.isfile(candidate):
            return os.path.abspath(candidate)  # not realpath: a venv's python is a link out of it
    raise UsageError(f"There is no Python at {python!r}.", _WHAT_IT_TAKES)


def _run(command: Sequence[str], data: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    done = run_program(command, _TIMEOUT_SECONDS, data, env=env)
    if done.code != 0:
        raise RefusedError(f"{command[0]} failed to run.", "Check that it starts.")
    return done.output
