"""Start `exec`'s command, and before that, work out which Python it runs and which Ray it finds."""

from __future__ import annotations

import glob
import os
import re
import shlex
import signal
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

from raypatch.errors import RefusedError
from raypatch.node.files.programs import find_programs
from raypatch.node.target.interpreter import Interpreter, prefix_of, probe
from raypatch.node.target.processes import mark_as_fresh

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_SHELLS = ("sh", "bash", "dash", "zsh")
_WRAPPERS = ("env", "exec", "nice", "nohup", "setsid", "timeout", "tini", "dumb-init", "ulimit")
_HARMLESS_WORD = re.compile(r"--|-n|-[eux]*c|\d+[smhd]?|;|&&")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
# What pip and uv put on a script's second line, where the path will not do for a #! line.
_SHELL_LAUNCHER = re.compile(r"'''exec' (.*) \"\$0\" \"\$@\"")


class Launch(NamedTuple):
    """What is known of how a command comes to import Ray."""

    is_found: bool
    """Its first word names a program."""
    program: str | None
    """The file that it runs, past any wrappers such as `env`, if that is Python or `ray`."""
    interpreter: Interpreter | None
    """That program's Python, with the search path that the command gives it, if that is certain."""

    def other_ray(self, site: str) -> str | None:
        """The folder of the Ray that it imports, if that is not the one in `site`."""
        # Whichever Python an unknown command starts, that reads PYTHONPATH first.
        given = callers_environment().get("PYTHONPATH")
        folders = given.split(os.pathsep) if given else []
        found = imported_from(self.interpreter.search_path if self.interpreter else folders)
        if self.program and not (self.interpreter or found):  # a `ray` whose Python is not asked
            prefix = os.path.dirname(os.path.dirname(os.path.realpath(self.program)))
            found = imported_from(glob.glob(f"{glob.escape(prefix)}/lib/python*/*-packages"))
        return found if found and not is_same_ray(found, site) else None

    def doubt_about(self, site: str) -> str | None:
        """A warning for a `ray` that has no Ray beside it, such as a pyenv shim."""
        ours = f"{prefix_of(site)}/bin/ray"
        is_unknown = self.program and not self.interpreter and os.path.exists(ours)
        if is_unknown and not os.path.samefile(str(self.program), ours):
            return f"{self.program} may start another Ray. The patched one is started by {ours}."
        return None


def become(command: list[str], changed_at: float) -> NoReturn:
    """Replace this process with the command, which has yet to load the Ray that changed then."""
    mark_as_fresh(changed_at)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that is inherited
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(command[0], command, callers_environment())


def callers_environment() -> dict[str, str]:
    """As it was before Python started, which adds LC_CTYPE in the C locale (PEP 538)."""
    try:
        with open("/proc/self/environ", "rb") as stream:
            entries = [os.fsdecode(entry).partition("=") for entry in stream.read().split(b"\0")]
    except OSError:
        return dict(os.environ)
    found: dict[str, str] = {}
    for name, equals, value in entries:
        if name and equals:
            found.setdefault(name, value)
    return found


def launch_of(command: Sequence[str]) -> Launch:
    """After a program that we do not know, such as `conda run` or `sudo`, no Python is asked.

    It may not be the one that runs, or may be meant to run as another user.
    """
    words, environment, is_certain = list(command), callers_environment(), True
    is_found, is_shell_text = bool(_which(command[0], environment)), False
    while words:
        word = words.pop(0)
        name = os.path.basename(word)
        if assignment := _ASSIGNMENT.fullmatch(word):
            environment[assignment[1]] = assignment[2]
            is_certain &= not (is_shell_text and re.search("[$`~]", word))
        elif name in _SHELLS and words[1:] and re.fullmatch(r"-\w*c", words[0]):
            words[1:], is_shell_text = _shell_words(words[1]), True
        elif name not in _WRAPPERS and not _HARMLESS_WORD.fullmatch(word):
            program, interpreter = _which(word, environment), None
            if program and is_certain:
                interpreter = _interpreter_of(program, words, environment)
            if interpreter or (program and name == "ray"):
                return Launch(is_found, program, interpreter)
            is_certain = False
    return Launch(is_found, None, None)


def _interpreter_of(
    program: str, arguments: Sequence[str], environment: Mapping[str, str]
) -> Interpreter | None:
    words = [program, *arguments]
    if not _PYTHON.fullmatch(os.path.basename(program)):
        words = [*_script_runner(program), *words]
    while os.path.basename(words[0]) == "env" or words[0] == "-S":
        del words[0]
    is_python = _PYTHON.fullmatch(os.path.basename(words[0]))
    python = _which(words[0], environment) if is_python else None
    if python is None:
        return None
    flags, first = _python_options(words[1:])
    with suppress(RefusedError, OSError, ValueError):
        found = probe(python, [f"-{flag}" for flag in sorted(flags & set("EISs"))], environment)
        is_safe = environment.get("PYTHONSAFEPATH") and "E" not in flags
        if "I" in flags or ((is_safe or "P" in flags) and int(found.version[2:]) >= 11):
            return found
        return found._replace(search_path=(first, *found.search_path))
    return None


def _python_options(words: Sequence[str]) -> tuple[set[str], str]:
    """The letters of Python's own options, and the folder that it puts first on its path."""
    flags: set[str] = set()
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-"):
            script = os.path.realpath(word)
            return flags, script if os.path.isdir(script) else os.path.dirname(script)
        letters, takes_value, value = re.findall("(?s)-([^cmWX]*)(.?)(.*)", word)[0]
        if not word.startswith("--"):
            flags.update(letters)
            if takes_value in ("c", "m") or word == "-":
                break
            if takes_value and not value:
                next(remaining, None)
    return flags, ""


def _script_runner(program: str) -> list[str]:
    """The command that a script names on its #! line. A binary has none."""
    try:
        with open(program, "rb") as stream:
            first, second, *_ = *os.fsdecode(stream.read(8192)).split("\n"), ""
    except OSError:
        return []
    launcher = _SHELL_LAUNCHER.match(second)
    if launcher and "$" in launcher[1]:  # a relocatable venv's names the Python beside it
        return [os.path.join(os.path.dirname(os.path.realpath(program)), "python")]
    if launcher:
        return _shell_words(launcher[1])
    return first[2:].split() if first.startswith("#!") else []


def _shell_words(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return []


def _which(name: str, environment: Mapping[str, str]) -> str | None:
    return next(map(os.path.abspath, find_programs(name, environment)), None)


def imported_from(search_path: Iterable[str]) -> str | None:
    """The folder in which `import ray` finds its package, be that installed or a checkout."""
    sites = (os.path.abspath(entry) for entry in search_path)
    return next((site for site in sites if os.path.isfile(f"{site}/ray/__init__.py")), None)


def is_same_ray(site: str, other: str) -> bool:
    return os.path.realpath(f"{site}/ray") == os.path.realpath(f"{other}/ray")
