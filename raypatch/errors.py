"""The one error family. Each member stands for one exit code."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

SCHEMA = 1
"""The version of every JSON object that raypatch prints."""

_HINTS = {
    errno.EROFS: "Patch Ray where its image or volume is built, or mount it writable for this run.",
    errno.ENOSPC: "Free some space on that file system, then run the command again.",
    errno.EDQUOT: "Free some space or raise the quota, then run the command again.",
    errno.ENOMEM: "Free some memory, or raise the container's limit or `ulimit -v`. "
    "Then run the command again.",
    errno.EMFILE: "Raise `ulimit -n`, then run the command again.",
    errno.EXDEV: "Put Ray's package and the folder that holds it on one mount.",
}


class RaypatchError(Exception):
    """`message` says what happened and to which file; `hint` says what mends it."""

    exit_code = 6

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def to_json(self) -> dict[str, object]:
        return {"code": self.exit_code, "message": self.message, "hint": self.hint}


class UsageError(RaypatchError):
    """The request itself is wrong."""

    exit_code = 2


class UnsupportedError(RaypatchError):
    """There is no Ray here, or there are no fixes for this Ray."""

    exit_code = 3


class ModifiedError(RaypatchError):
    """A file of Ray's, a backup or the state file holds content that we do not know."""

    exit_code = 4


class PatchError(RaypatchError):
    """A patch, folder of fixes or wheel is malformed, stale, conflicting or past a limit."""

    exit_code = 5


class RefusedError(RaypatchError):
    """The system refused: permission, disk, lock, engine, or a node out of reach."""

    exit_code = 6


def error_from_json(error: Mapping[str, Any]) -> RaypatchError:
    kinds = {kind.exit_code: kind for kind in RaypatchError.__subclasses__()}
    return kinds[error["code"]](error["message"], error["hint"])


def seconds_setting(variable: str, default: float) -> float:
    text = os.environ.get(variable) or str(default)
    if not (text.isascii() and text.replace(".", "", 1).isdecimal()):
        raise UsageError(f"{variable} is {text!r}.", "Set it to a number of seconds.")
    return float(text)


def describe(error: OSError) -> str:
    path = error.filename2 or error.filename
    reason = error.strerror or str(error)
    return f"{path}: {reason}" if isinstance(path, str) else reason


def hint_for(number: int | None) -> str:
    """The hint for an errno."""
    return _HINTS.get(number or 0, "Correct that error, then run the command again.")


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Make the system's errors name this file, where they would name none or a temporary one."""
    try:
        yield
    except MemoryError:
        raise OSError(errno.ENOMEM, "Out of memory", path) from None
    except OSError as error:
        error.filename, error.filename2 = path, None
        raise


@contextmanager
def refusals() -> Iterator[None]:
    """Bring the operating system's errors into the family."""
    try:
        yield
    except OSError as error:
        raise RefusedError(describe(error), hint_for(error.errno)) from error
    except MemoryError as error:
        raise RefusedError("This process ran out of memory.", hint_for(errno.ENOMEM)) from error
    except UnicodeEncodeError as error:
        message = f"This locale cannot spell the file name {error.object!a}."
        raise RefusedError(message, "Run the command again with PYTHONUTF8=1.") from error
