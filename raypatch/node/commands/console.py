"""Results go to stdout, and everything else to stderr."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TextIO

from raypatch.errors import SCHEMA, RaypatchError
from raypatch.node.commands.hints import with_flags

GREEN, YELLOW, RED = "32", "33", "31"


class Console:
    def __init__(
        self, *, quiet: bool = False, verbose: bool = False, as_json: bool = False
    ) -> None:
        self.quiet, self.verbose, self.as_json = quiet, verbose, as_json
        self.results: TextIO | None = sys.stdout
        self.program = "raypatch"
        """What to type for another command. A node with a bundle has no `raypatch`."""
        self.given: dict[str, str] = {}
        """This run's --python, --wheel and --patches, which the commands in hints need too."""
        self.selection: list[str] = []
        """This run's selection flags, likewise."""
        self.facts: dict[str, object] = {}
        """Keys that every JSON object of this run gets."""

    def runnable(self, text: str) -> str:
        has_flags = self.given or self.selection
        return with_flags(text, self.program, self.given, self.selection) if has_flags else text

    def say(self, text: str, colour: str = "") -> None:
        """A line of the result, for people."""
        if not (self.quiet or self.as_json):
            _write(self.results, text, colour)

    def data(self, document: Mapping[str, object]) -> None:
        """The result, for programs."""
        if self.as_json:
            _write(self.results, json.dumps({"schema": SCHEMA, **document, **self.facts}))

    def raw(self, data: bytes) -> None:
        """Write a result byte for byte."""
        if self.results and not self.as_json:
            with _giving_up_on(self.results):
                self.results.buffer.write(data)
                self.results.flush()

    def note(self, text: str) -> None:
        if not self.quiet:
            _write(sys.stderr, self.runnable(text))

    def detail(self, text: str) -> None:
        if self.verbose:
            self.note(text)

    def warn(self, text: str) -> None:
        if not self.quiet:
            _write(sys.stderr, f"raypatch: warning: {self.runnable(text)}", YELLOW)

    def fail(self, error: RaypatchError, document: Mapping[str, object] | None = None) -> int:
        error.hint = self.runnable(error.hint)
        with suppress(OSError):  # report the original error, not this one
            self.data({**(document or {}), "error": error.to_json()})
        _write(sys.stderr, f"raypatch: {error.message}", RED)
        if error.hint:
            _write(sys.stderr, f"  {error.hint}")
        return error.exit_code

    def progress(self, step: str, done: int, total: int) -> None:
        if not self.quiet and sys.stderr and sys.stderr.isatty():
            line = f"{step}: {done} of {count(total, 'node')}" if done < total else ""
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun[-1] in 'xs' else 's'}"


def _write(stream: TextIO | None, text: str, colour: str = "") -> None:
    if stream is None:  # it was closed, as for some daemons
        return
    if not text.isprintable():  # a name from a diff or a node may hold escape codes
        text = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)
    if colour and stream.isatty() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{colour}m{text}\x1b[0m"
    with _giving_up_on(stream):
        try:
            print(text, file=stream, flush=True)
        except UnicodeEncodeError:
            print(text.encode("ascii", "backslashreplace").decode(), file=stream, flush=True)


@contextmanager
def _giving_up_on(stream: TextIO) -> Iterator[None]:
    """A full or closed stream fails the command once. Losing a message on stderr fails nothing."""
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is not sys.stderr:
            error.filename = "stdout"
            raise
