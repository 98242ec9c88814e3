"""The two engines: the system `patch` and the `patch` library.

Neither is trusted. Each works on a private copy, and only the hash of its output counts.
"""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from types import ModuleType
from typing import NamedTuple

from raypatch.errors import RaypatchError, RefusedError
from raypatch.node.diffs import render
from raypatch.node.diffs.model import Edit, split_lines
from raypatch.node.files.programs import ends_in_time, find_programs
from raypatch.node.files.reading import INPUT_LIMIT, digest, is_working_folder, read_file, sha256

_BATCH = 50
_TIMEOUT_SECONDS = 5
_ESCAPE = b"\x01"
_END_OF_FILE = _ESCAPE + b"end\n"
_GET_ONE = "Install GNU patch (apt-get install patch), or the library (pip install patch==1.16)."


class EngineError(Exception):
    """An engine is missing, or did not do the work."""


class RenderJob(NamedTuple):
    """One pair to render. Each engine gets the edits of its own pair file."""

    name: str
    stock: bytes
    normal: Sequence[Edit]
    unified: Sequence[Edit]
    result: str
    """The hash that the output must have."""


class Renderer:
    """Renders pairs. "auto" prefers the system's engine, until that has failed once."""

    def __init__(self, engine: str, scratch: str) -> None:
        """`scratch` is a private folder, which the caller makes and removes."""
        self._candidates = ["system", "library"] if engine == "auto" else [engine]
        self._hint = _GET_ONE if engine == "auto" else f"Try --engine auto. {_GET_ONE}"
        self._scratch = scratch
        self.used: str | None = None
        self.failures: list[str] = []

    def render(self, jobs: Sequence[RenderJob]) -> list[bytes]:
        batches = (jobs[at : at + _BATCH] for at in range(0, len(jobs), _BATCH))
        return [output for batch in batches for output in self._render_with_any(batch)]

    def _render_with_any(self, jobs: Sequence[RenderJob]) -> list[bytes]:
        while self._candidates:
            engine = self._candidates[0]
            try:
                outputs = self._render_with(engine, jobs)
            except (EngineError, RaypatchError, OSError, ValueError) as error:
                self.failures.append(f"{engine} engine: {error}")
                del self._candidates[0]
            else:
                self.used = engine
                return outputs
        raise RefusedError(f"No engine could do the work ({'; '.join(self.failures)}).", self._hint)

    def _render_with(self, engine: str, jobs: Sequence[RenderJob]) -> list[bytes]:
        # Starting a program costs more than its work, so the files are patched end to end.
        parts: list[bytes] = []
        edits: list[Edit] = []
        first_line = 0
        for job in jobs:
            own = job.normal if engine == "system" else job.unified
            for start, old, new in own:
                edits.append(Edit(first_line + start, _hex_escaped(old), _hex_escaped(new)))
            is_plain = _is_plain(job.stock)
            stock = job.stock if is_plain else b"".join(_hex_escaped(split_lines(job.stock)))
            parts += stock, _END_OF_FILE
            first_line += stock.count(b"\n") + 1
        if engine == "system":
            output = _run_system(b"".join(parts), edits, self._scratch)
        else:
            output = _run_library(b"".join(parts), edits)
        outputs = [_unescaped(part) for part in output.split(_END_OF_FILE)[: len(jobs)]]
        for job, part in zip_longest(jobs, outputs):
            if digest(part) != job.result:
                raise EngineError(f"it gave the wrong bytes for {job.name}")
        return outputs


def working_engines(scratch: str) -> list[Renderer]:
    """A renderer for each engine that works here, as shown on a one-line file."""
    edits = [Edit(0, (b"old\n",), (b"new\n",))]
    renderers = [Renderer("system", scratch), Renderer("library", scratch)]
    for renderer in renderers:
        with suppress(RefusedError):
            renderer.render([RenderJob("a trial", b"old\n", edits, edits, sha256(b"new\n"))])
    return [renderer for renderer in renderers if renderer.used] or [Renderer("auto", scratch)]


def load_library() -> ModuleType:
    """Import the library, which takes as long as a whole run. Never from the working folder."""
    import importlib
    import warnings

    search_path = sys.path[:]
    if sys.path and is_working_folder(sys.path[0]):  # as under `python -m`
        del sys.path[0]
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


def _hex_escaped(lines: Sequence[bytes]) -> tuple[bytes, ...]:
    """Spell in hex each line that an engine could mangle.

    The library rewrites line ends and adds a final newline, and each system patch has its
    own ideas about CR. Ordinary lines, which is all of Ray's, pass unchanged.
    """
    return tuple(
        line if _is_plain(line) else _ESCAPE + line.hex().encode() + b"\n" for line in lines
    )


def _is_plain(text: bytes) -> bool:
    return text.endswith(b"\n") and not (b"\r" in text or b"\0" in text or _ESCAPE in text)


def _unescaped(text: bytes) -> bytes:
    if _ESCAPE not in text:
        return text
    return b"".join(
        bytes.fromhex(line[1:].decode()) if line.startswith(_ESCAPE) else line
        for line in split_lines(text)
    )


def _run_library(text: bytes, edits: Sequence[Edit]) -> bytes:
    # PatchSet.apply changes directory and rewrites files in place; patch_stream is in memory.
    lines = dict(enumerate(split_lines(text)))
    hunks = render.with_context(edits, render.nearby_lines(edits, lines))
    parsed = load_library().fromstring(render.unified("file", "file", hunks))
    if not parsed:
        raise EngineError("it could not read the diff")
    return b"".join(parsed.patch_stream(io.BytesIO(text), parsed.items[0].hunks))


def _run_system(text: bytes, edits: Sequence[Edit], scratch: str) -> bytes:
    program = next(filter(os.path.isabs, find_programs("patch")), None)  # not the working folder's
    if not program:
        raise EngineError("there is no patch program on PATH")
    # It gets a diff written afresh from parsed edits, so never an ed script.
    for name, data in (("in", text), ("pair", render.normal(edits))):
        with open(os.path.join(scratch, name), "wb") as stream:
            stream.write(data)
    output = os.path.join(scratch, "out")
    with suppress(FileNotFoundError):
        os.unlink(output)
    # These flags suit GNU's and BSD's. -f: never ask, and never reverse.
    flags = ["-f", "-N", "-s", "-n", "-F0", "-r", "rej", "-o", "out", "-i", "pair"]
    # POSIXLY_CORRECT, VERSION_CONTROL and PATCH_GET all change it, so it gets no environment.
    command = [program, "-d", scratch, *flags, "in"]
    if not ends_in_time(command, _TIMEOUT_SECONDS, {"LC_ALL": "C"}):
        raise EngineError(f"{program} did not end in {_TIMEOUT_SECONDS} s")
    result = read_file(output, _BATCH * INPUT_LIMIT)
    if result is None:
        raise EngineError(f"{program} wrote no result; it may be BusyBox's, which cannot")
    return result
