"""The two engines: the system `patch` and the `patch` library.

Neither is trusted. Each works on a private copy, and only the hash of its output counts.
"""

from __future__ import annotations

import io
import os
import sys
from contextlib import suppress
from types import ModuleType
from typing import Sequence

from raypatch.diffs import render
from raypatch.diffs.model import Edit, split_lines
from raypatch.errors import RaypatchError, RefusedError, UsageError
from raypatch.reading import read_file, sha256

ENGINES = ("auto", "system", "library")
_TIMEOUT_SECONDS = 5
_ARMOUR = b"\x01"
_GET_ONE = "Install GNU patch (apt-get install patch), or the library (pip install patch==1.16)."


class EngineError(Exception):
    """An engine is missing, or did not do the work."""


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise UsageError(f"There is no engine {engine!r}.", f"Use one of: {', '.join(ENGINES)}.")


class Renderer:
    """Renders pairs. "auto" prefers the system's engine, until that has failed once."""

    def __init__(self, engine: str, scratch: str) -> None:
        """`scratch` is a private folder, which the caller makes and removes."""
        self._candidates = ["system", "library"] if engine == "auto" else [engine]
        self._hint = _GET_ONE if engine == "auto" else f"Try --engine auto. {_GET_ONE}"
        self._scratch = scratch
        self.used: str | None = None
        self.failures: list[str] = []

    def render(
        self, stock: bytes, normal: Sequence[Edit], unified: Sequence[Edit], result: str, name: str
    ) -> bytes:
        """The bytes with the hash `result`. Each engine gets the edits of its own pair file."""
        lines = [_armoured(line) for line in split_lines(stock)]
        while self._candidates:
            engine = self._candidates[0]
            try:
                if engine == "system":
                    output = _run_system(lines, _armoured_edits(normal), self._scratch)
                else:
                    output = _run_library(lines, _armoured_edits(unified))
                output = b"".join(map(_bare, split_lines(output)))
                if sha256(output) != result:
                    raise EngineError(f"it gave the wrong bytes for {name}")
            except (EngineError, RaypatchError, OSError, ValueError) as error:
                self.failures.append(f"{engine} engine: {error}")
                del self._candidates[0]
            else:
                self.used = engine
                return output
        raise RefusedError(f"No engine could do the work ({'; '.join(self.failures)}).", self._hint)


def engines_at_hand(scratch: str) -> list[Renderer]:
    """A renderer for each engine that works here, as shown on a one-line file."""
    edits = [Edit(0, (b"old\n",), (b"new\n",))]
    renderers = [Renderer("system", scratch), Renderer("library", scratch)]
    for renderer in renderers:
        with suppress(RefusedError):
            renderer.render(b"old\n", edits, edits, sha256(b"new\n"), "a trial")
    return [renderer for renderer in renderers if renderer.used] or [Renderer("auto", scratch)]


def load_library() -> ModuleType:
    """Import the library, which takes as long as a whole run. Never from the working folder."""
    import importlib
    import warnings

    search_path = sys.path[:]
    here = os.getcwd() if os.path.exists(".") else ""
    sys.path[:] = [entry for entry in search_path if entry not in ("", here)]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its invalid escapes are errors under -W error
            library = importlib.import_module("patch")
    except (ImportError, SyntaxError) as error:
        raise EngineError(f"the patch library cannot be imported: {error}") from error
    finally:
        sys.path[:] = search_path
    if not hasattr(library, "fromstring"):
        raise EngineError(f"{library.__file__} is not the patch library")
    return library


def _armoured(line: bytes) -> bytes:
    """Spell a line in hex if an engine could mangle it.

    The library rewrites line ends and adds a final newline, and each system patch has its
    own ideas about CR. Ordinary lines, which is all of Ray's, pass unchanged.
    """
    plain = line.endswith(b"\n") and not (b"\r" in line or b"\0" in line or line[:1] == _ARMOUR)
    return line if plain else _ARMOUR + line.hex().encode() + b"\n"


def _bare(line: bytes) -> bytes:
    return bytes.fromhex(line[1:].decode()) if line[:1] == _ARMOUR else line


def _armoured_edits(edits: Sequence[Edit]) -> list[Edit]:
    return [
        Edit(edit.start, tuple(map(_armoured, edit.old)), tuple(map(_armoured, edit.new)))
        for edit in edits
    ]


def _run_library(lines: Sequence[bytes], edits: Sequence[Edit]) -> bytes:
    # PatchSet.apply changes directory and rewrites files in place; patch_stream is in memory.
    hunks = render.with_context(edits, dict(enumerate(lines)))
    parsed = load_library().fromstring(render.unified("file", "file", hunks))
    if not parsed:
        raise EngineError("it could not read the diff")
    return b"".join(parsed.patch_stream(io.BytesIO(b"".join(lines)), parsed.items[0].hunks))


def _run_system(lines: Sequence[bytes], edits: Sequence[Edit], scratch: str) -> bytes:
    program = _find_program()
    # It gets a diff written afresh from parsed edits, so never an ed script.
    for name, data in (("in", b"".join(lines)), ("pair", render.normal(edits))):
        with open(os.path.join(scratch, name), "wb") as stream:
            stream.write(data)
    output = os.path.join(scratch, "out")
    with suppress(FileNotFoundError):
        os.unlink(output)
    # These flags suit GNU's and BSD's. -f: never ask, and never reverse.
    _run(
        [program, "-f", "-N", "-s", "-n", "-F0", "-r", "rej", "-o", "out", "-i", "pair", "in"],
        scratch,
    )
    result = read_file(output)
    if result is None:
        raise EngineError(f"{program} wrote no result; it may be BusyBox's, which cannot")
    return result


def _find_program() -> str:
    for folder in filter(os.path.isabs, os.get_exec_path()):
        program = os.path.join(folder, "patch")
        if os.path.isfile(program) and os.access(program, os.X_OK):
            return program
    raise EngineError("there is no patch program on PATH")


def _run(command: Sequence[str], folder: str) -> None:
    import signal
    import subprocess  # slow to import, and a run with nothing to do starts no program

    with subprocess.Popen(
        command,
        cwd=folder,
        env={"LC_ALL": "C"},  # POSIXLY_CORRECT, VERSION_CONTROL and PATCH_GET all change it
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,  # with a controlling terminal it could wait at a prompt
    ) as process:
        try:
            process.communicate(timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise EngineError(f"{command[0]} did not end in {_TIMEOUT_SECONDS} s") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
