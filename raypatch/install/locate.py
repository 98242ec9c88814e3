"""Find Ray without importing it, so that a broken Ray can be repaired."""

from __future__ import annotations

import os
import re
import sys

from raypatch.errors import PatchError, UnsupportedError, shell_word
from raypatch.fixes.packed import PACKED_LIMIT
from raypatch.hints import NamedTuple, Protocol
from raypatch.install.interpreter import Interpreter
from raypatch.reading import is_working_folder, read_file

DIST_INFO = re.compile(r"ray-(\d[\w.!+]*)\.dist-info", re.ASCII)
HOOK = "raypatch-hook"
"""The stem of the import hook's files, which lie beside Ray."""


class Tree(Protocol):
    """Ray's files, installed or in a wheel, under the names that an installed RECORD uses."""

    @property
    def info(self) -> str:
        """The name of the .dist-info folder."""

    @property
    def interpreter(self) -> Interpreter:
        """The Python that checks whether results compile."""

    def read(self, name: str) -> bytes | None: ...

    def is_executable(self, name: str) -> bool: ...

    def renew_hint(self) -> str:
        """How to get the stock files back when they cannot be proven."""


def release_of(tree: Tree) -> str:
    """The public version: 2.9.3, also for 2.9.3+raypatch.h1234."""
    return tree.info[len("ray-") : -len(".dist-info")].partition("+")[0]


class Install(NamedTuple):
    site: str
    """The folder that holds Ray's package and its .dist-info."""
    info: str
    interpreter: Interpreter

    def path(self, name: str) -> str:
        """The full path of a name, which may not lead out of the install through a link.

        A linked file is fine, since a rename replaces the link and leaves its target alone.
        """
        folder = self.site
        for part in name.split("/")[:-1]:
            folder = f"{folder}/{part}"
            if os.path.islink(folder):
                raise PatchError(
                    f"{folder} is a link, so changing {name} would write outside this Ray.",
                    self.renew_hint(),
                )
        return f"{self.site}/{name}"

    def read(self, name: str) -> bytes | None:
        return read_file(self.path(name), PACKED_LIMIT)

    def is_executable(self, name: str) -> bool:
        return os.access(self.path(name), os.X_OK)

    def renew_hint(self) -> str:
        # No cache: a patcher that wrote through uv's links has spoiled it too.
        python = shell_word(self.interpreter.executable)
        if (read_file(f"{self.site}/{self.info}/INSTALLER") or b"").strip() == b"uv":
            command = f"uv pip install --python {python} --reinstall --no-cache"
        else:
            command = f"{python} -m pip install --force-reinstall"
        return f"Reinstall Ray: {command} --no-deps ray=={release_of(self)}"

    @property
    def staging_folder(self) -> str:
        return self.path(self.info + "/")

    @property
    def hooked(self) -> bool:
        return os.path.exists(f"{self.site}/{HOOK}.pth")


def locate(interpreter: Interpreter) -> Install:
    """The Ray that `interpreter` would import from any ordinary working folder."""
    sites = [os.path.abspath(site) for site in interpreter.search_path if site]
    if sites and sites[0] == sys.path[0] and is_working_folder(sites[0]):
        sites.append(sites.pop(0))  # `python -m` puts it first, and the `raypatch` command does not
    for site in sites:
        infos = _dist_infos(site)
        if len(infos) > 1:
            raise UnsupportedError(
                f"{site} holds both {' and '.join(infos)}, so its Ray is ambiguous.",
                "Run `pip uninstall ray` until none is left, then install Ray again.",
            )
        if infos and os.path.isdir(f"{site}/ray"):
            return Install(site, infos[0], interpreter)
        if infos:
            raise _not_installed(f"{site}/{infos[0]} has no ray folder beside it")
        if os.path.isfile(f"{site}/ray/__init__.py") and not is_working_folder(site):
            raise _not_installed(f"{site}/ray has no .dist-info beside it")
    raise UnsupportedError(
        f"Ray is not installed for {interpreter.executable}.",
        "Run `pip install 'ray[default]==2.9.3'`, or point --python at one that has it.",
    )


def _dist_infos(site: str) -> list[str]:
    try:
        names = sorted(filter(DIST_INFO.fullmatch, os.listdir(site)))
    except OSError:
        return []
    # An uninstaller that goes by its own list, as conda does, leaves a folder with our file alone.
    return [name for name in names if os.path.exists(f"{site}/{name}/METADATA")]


def _not_installed(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"{what}: this Ray is editable, or a source checkout.",
        "Change a checkout with git, or install Ray from a wheel.",
    )
