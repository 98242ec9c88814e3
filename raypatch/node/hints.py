"""The commands that hints name. Each is built from its words, and so runs as printed."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from raypatch.node import NODE_COMMANDS

_TAKE_A_PATH = ("--patches", "--python", "--wheel")


class Invocation(NamedTuple):
    """What this run was given, and the commands in its hints need too."""

    python: str | None = None
    wheel: str = ""
    folder: str = "DIR"
    """The last folder of fixes, or a placeholder."""
    selection: Sequence[str] = ()
    bundle: str = ""
    """If this is a bundle, its path as it was typed."""


_current = ContextVar("invocation", default=Invocation())  # noqa: B039


def invocation() -> Invocation:
    return _current.get()


@contextmanager
def invoked_with(**given: Any) -> Iterator[None]:
    token = _current.set(invocation()._replace(**given))
    try:
        yield
    finally:
        _current.reset(token)


def command(*words: str) -> str:
    """For the Ray that this run acts on."""
    run = invocation()
    program = ["python", run.bundle] if run.bundle and words[0] in NODE_COMMANDS else ["raypatch"]
    python = ["--python", run.python] if run.python else []
    given = [*words, *python]
    # A path that starts with a dash would be taken for a flag.
    paths = {at + 1 for at, word in enumerate(given) if word in _TAKE_A_PATH}
    safe = [f"./{w}" if at in paths and w.startswith("-") else w for at, w in enumerate(given)]
    return shlex.join([*program, *safe])


def selecting_command(*words: str) -> str:
    """For the fixes that this run selects."""
    return command(*words, *invocation().selection)


def port_hint() -> str:
    """`port` saves in the last folder. With no folder so far, the user must name one."""
    run = invocation()
    folder = [] if run.folder in run.selection else ["--patches", run.folder]
    return command("port", *run.selection, *folder)
