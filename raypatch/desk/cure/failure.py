"""How the user's command fails, so that a run which fails in another way can be told apart."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

_SCRIPTS_TRACEBACK = re.compile(
    r'(?m)^Traceback \(most recent call last\):\n(  File "[^\n]*, in <module>\n(?: [^\n]*\n)*)(.*)'
)
# As Python prints it, or pytest.
_FRAME_IN_RAY = re.compile(r'(?m)^.*/ray/(\S+\.py)(?:", line \d+,|:\d+:) in (\S+)')
_STEADY = re.compile(r"[^\d/]+")  # no number, id or path
_NOT_THE_USERS = re.compile(r"/ray/|-packages/|/lib/python3|^<frozen")


class Failure(NamedTuple):
    code: int | None
    """None if it hung."""
    lines: tuple[str, ...] = ()
    """Where in the user's own code it raised."""
    error: str = ""
    """The name of what it raised."""

    def is_repeated_by(self, code: int | None, output: str) -> bool:
        """Releases wrap an error in different ways, so its name may stand anywhere."""
        return failure_of(code, output)[:2] == self[:2] and self.error in output

    def __str__(self) -> str:
        if self.code is None:
            return "it hangs"
        where = f" at {self.lines[-1]}" if self.lines else ""
        return f"it exits {self.code}" + (f" with {self.error}{where}" if self.error else "")


def failure_of(code: int | None, output: str) -> Failure:
    if code is None:
        return Failure(None)
    tracebacks = _SCRIPTS_TRACEBACK.findall(output)
    if not tracebacks:
        in_pytest = re.findall(r"(?m)^E +(?:\w+\.)*(\w+(?:Error|Exception))\b", output)
        return Failure(code, (), in_pytest[-1] if in_pytest else "")
    frames, message = tracebacks[-1]
    places = re.findall(r'(?m)^  File "(.*)", line (\d+)', frames)
    own = [(path, line) for path, line in places if not _NOT_THE_USERS.search(path)]
    names = re.findall(r"\w+", message.partition(":")[0])
    lines = tuple(f"{os.path.basename(path)}:{line}" for path, line in own)
    return Failure(code, lines, names[-1] if names else "")


def wording_of(output: str, *, or_last_line: bool = False) -> list[str]:
    """The first words and names of the script's error. Releases differ in them, but runs do not.

    A script that runs another has the same words for any error of that one, so those are skipped.
    """
    messages = [m for _, m in _SCRIPTS_TRACEBACK.findall(output) if "CalledProcessError" not in m]
    if or_last_line and not messages:
        lines = re.findall(r"(?m)^E +[\w.]+: (.*)", output) or output.strip().splitlines()
        return [word for line in lines[-1:] for word in line.split() if _STEADY.fullmatch(word)][:6]
    words = (word for each in messages[-1:] for word in each.split())
    return [word for word in words if re.fullmatch(r"[A-Za-z]+|'[A-Za-z_.]+'", word)][:6]


def frames_in(output: str) -> list[tuple[str, str]]:
    """The file and function of each frame in Ray that its tracebacks show, the innermost first.

    A file that only imports the one that failed is left out.
    """
    frames = _FRAME_IN_RAY.findall(output)[::-1]
    return [*frames[:1], *(each for each in frames[1:] if each[1] != "<module>")]
