"""Run the user's own pip or uv, so that their index settings apply."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from raypatch.errors import RefusedError, UsageError
from raypatch.node.files.programs import find_programs, run_program
from raypatch.node.target.interpreter import Interpreter

_TIMEOUT_SECONDS = 1800
_SETTING = "RAYPATCH_INSTALLER"


class Installer(NamedTuple):
    command: tuple[str, ...]
    is_uv: bool

    def fetch(self, requirement: str, python_version: str, folder: str) -> None:
        """pip leaves the wheel in `folder`. uv has no such command, and leaves it unpacked."""
        how = ["install", "--target"] if self.is_uv else ["download", "--dest"]
        self._one_wheel([*how, folder], requirement, python_version)

    def unpack(self, requirement: str, python_version: str, folder: str) -> None:
        """Install just that wheel into `folder`."""
        self._one_wheel(
            ["install", "--target", folder, "--no-compile"], requirement, python_version
        )

    def _one_wheel(self, how: Sequence[str], requirement: str, python_version: str) -> None:
        options = ["--no-deps", "--only-binary", ":all:", "--python-version", python_version]
        run_tool([*self.command, *how, *options, requirement])

    def download(self, requirement: str, python_version: str, folder: str) -> str:
        """The path of the wheel itself. uv borrows a pip for that."""
        pip = (self.command[0], "tool", "run", "pip") if self.is_uv else self.command
        Installer(pip, False).fetch(requirement, python_version, folder)
        (name,) = os.listdir(folder)
        return os.path.join(folder, name)

    def install(self, python: str, requirements: Sequence[str]) -> None:
        how = ["install", "--python", python] if self.is_uv else ["--python", python, "install"]
        run_tool([*self.command, *how, "--no-compile", *requirements])


def find_installer(interpreter: Interpreter) -> Installer:
    wanted = os.environ.get(_SETTING, "")
    if wanted not in ("", "pip", "uv"):
        raise UsageError(f"{_SETTING} is {wanted!r}.", "Set it to pip or uv.")
    if wanted != "uv":
        if any(os.path.isfile(f"{entry}/pip/__main__.py") for entry in interpreter.search_path):
            return Installer((interpreter.executable, "-m", "pip"), False)
        if pip := next(find_programs("pip"), None):
            return Installer((pip,), False)
    if wanted != "pip" and (uv := next(find_programs("uv"), None)):
        return Installer((uv, "pip"), True)
    raise RefusedError(
        f"Downloading a release of Ray needs {wanted or 'pip or uv'}, and there is none on PATH.",
        "Install it, or name a wheel file in place of the release.",
    )


def cache_path(*parts: str) -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.path.join(home, "raypatch", *parts))


def run_tool(command: Sequence[str]) -> None:
    code, _, errors = run_program(command, _TIMEOUT_SECONDS)
    if code != 0:
        said = " ".join(errors.decode(errors="replace").split())[-300:]
        problem = f"failed: {said}" if code else f"timed out after {_TIMEOUT_SECONDS} s."
        hint = "Check the release, the network and the index settings."
        raise RefusedError(f"{os.path.basename(command[0])} {problem}", hint)
