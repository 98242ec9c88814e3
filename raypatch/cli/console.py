"""Results go to stdout, and everything else to stderr."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import TextIO

from raypatch.errors import SCHEMA, RaypatchError
from raypatch.node.files.streams import write_whole

GREEN, YELLOW, RED = "32", "33", "31"
_STDOUT, _STDERR = 1, 2


class Console:
    def __init__(self, quiet: bool = False, verbose: bool = False, as_json: bool = False) -> None:
        self.quiet, self.verbose, self.as_json = quiet, verbose, as_json
        self.results_to_stderr = False
        self.facts: dict[str, object] = {}
        """Keys that every JSON object of this run gets."""
        self.preface = ""
        """A note that goes before whatever is said first."""

    def say(self, text: str, colour: str = "") -> None:
        """A line of the result, for people."""
        if not (self.quiet or self.as_json):
            self._line(_STDOUT, text, colour)

    def data(self, document: Mapping[str, object]) -> None:
        """The result, for programs."""
        if self.as_json:
            text = json.dumps({"schema": SCHEMA, **document, **self.facts})
            _write(sys.stdout, f"{text}\n".encode())

    def raw(self, data: bytes) -> None:
        """Write a result byte for byte."""
        if not self.as_json:
            self._say_preface()
            _write(sys.stdout, data)

    def note(self, text: str, colour: str = "") -> None:
        if not self.quiet:
            self._line(_STDERR, text, colour)

    def warn(self, *texts: str) -> None:
        for text in texts:
            self.note(f"raypatch: warning: {text}", YELLOW)

    def insist(self, text: str) -> None:
        """A warning that even -q and --json do not silence."""
        self._line(_STDERR, f"raypatch: warning: {text}", YELLOW)

    def fail(self, error: RaypatchError, document: Mapping[str, object] | None = None) -> int:
        with suppress(OSError):  # report the original error, not this one
            self.data({**(document or {}), "error": error.to_json()})
        self._line(_STDERR, f"raypatch: {error.message}", RED)
        if error.hint:
            self._line(_STDERR, f"  {error.hint}")
        return error.exit_code

    def progress(self, step: str, done: int, total: int, noun: str = "node") -> None:
        """On a terminal, one line that is redrawn, and cleared at the end."""
        if not self.quiet and sys.stderr and sys.stderr.isatty():
            line = f"{step}: {done} of {count(total, noun)}" if done < total else ""
            _write(sys.stderr, f"\r\x1b[K{line}".encode())

    def _say_preface(self) -> None:
        preface, self.preface = self.preface, ""
        if preface:
            self.note(preface)

    def _line(self, descriptor: int, text: str, colour: str = "") -> None:
        self._say_preface()
        stream = sys.stderr if descriptor == _STDERR or self.results_to_stderr else sys.stdout
        if stream is None:
            return
        if not text.isprintable():  # a name from a diff or a node may hold escape codes
            text = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)
        if colour and stream.isatty() and not os.environ.get("NO_COLOR"):
            text = f"\x1b[{colour}m{text}\x1b[0m"
        try:
            _write(stream, f"{text}\n".encode(stream.encoding, stream.errors or "strict"))
        except UnicodeEncodeError:
            _write(stream, f"{text}\n".encode("ascii", "backslashreplace"))


def count(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith(("x", "s")) else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def _write(stream: TextIO | None, data: bytes) -> None:
    """A full or broken stdout fails the command. Losing a message on stderr fails nothing."""
    try:
        if stream:  # it is closed for some daemons
            write_whole(stream.fileno(), data)
    except OSError as error:
        if stream is not sys.stderr:
            error.filename = "stdout"
            raise
