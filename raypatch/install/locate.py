"""Find Ray without importing it, so that a broken Ray can be repaired."""

from __future__ import annotations

import os
import re
import sys

from raypatch.errors import PatchError, UnsupportedError, shell_word
from raypatch.fixes.packed import PACKED_LIMIT
from raypatch.hints import NamedTuple, Protocol
from raypatch.install.conda import record_from_conda
from raypatch.install.interpreter import Interpreter, prefix_of
from raypatch.reading import is_working_folder, read_file

DIST_INFO = re.compile(r"ray-(\d[\w.!+]*)\.dist-info", re.ASCII)
_EGG_INFO = re.compile(r"ray-\d[\w.!+]*-py3\.\d+\.egg-info", re.ASCII)
HOOK = "raypatch-hook"
"""The stem of the import hook's files, which lie beside Ray."""


class Tree(Protocol):
    """Ray's files, installed or in a wheel, under the names that an installed RECORD uses."""

    @property
    def info(self) -> str:
        """The name of the .dist-info folder."""

    @property
    def record_name(self) -> str: ...

    @property
    def interpreter(self) -> Interpreter:
        """The Python that checks whether results compile."""

    def read(self, name: str) -> bytes | None: ...

    def is_executable(self, name: str) -> bool: ...

    def renew_hint(self) -> str:
        """How to get the stock files back when they cannot be proven."""


def release_of(tree: Tree) -> str:
    """The public version: 2.9.3, also for 2.9.3+raypatch.h1234."""
    return tree.info.rpartition(".")[0].split("-")[1].partition("+")[0]


class Install(NamedTuple):
    site: str
    """The folder that holds Ray's package and its .dist-info."""
    info: str
    interpreter: Interpreter

    @property
    def has_own_record(self) -> bool:
        """If not, conda's list stands in for RECORD, and we keep a copy while Ray is patched."""
        return self.info.endswith(".dist-info")

    @property
    def record_name(self) -> str:
        # Under RECORD's name, pip would uninstall by our copy, and leave the rest of Ray behind.
        return f"{self.info}/{'RECORD' if self.has_own_record else 'raypatch.record'}"

    @property
    def metadata_name(self) -> str:
        return f"{self.info}/{'METADATA' if self.has_own_record else 'PKG-INFO'}"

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
        data = read_file(self.path(name), PACKED_LIMIT)
        if data is None and name == self.record_name and not self.has_own_record:
            return record_from_conda(self.site, release_of(self))
        return data

    def is_executable(self, name: str) -> bool:
        return os.access(self.path(name), os.X_OK)

    def renew_hint(self) -> str:
        python, info = shell_word(self.interpreter.executable), f"{self.site}/{self.info}"
        installer = (read_file(f"{info}/INSTALLER") or b"").strip()
        if installer == b"conda" or not self.has_own_record:
            prefix = shell_word(prefix_of(self.site))
            forget = f"rm -f {shell_word(info)}/raypatch.*"  # conda replaces only what it knows
            command = f"{forget} && conda install -p {prefix} --force-reinstall --no-deps ray-core"
        elif installer == b"uv":
            # No cache: a patcher that wrote through uv's links has spoiled it too.
            command = f"uv pip install --python {python} --reinstall --no-cache --no-deps ray"
        else:
            command = f"{python} -m pip install --force-reinstall --no-deps ray"
        return f"Reinstall Ray: {command}=={release_of(self)}"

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
        infos = _infos(site)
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


def _infos(site: str) -> list[str]:
    try:
        names = sorted(os.listdir(site))
    except OSError:
        return []

    def live(pattern: re.Pattern[str], metadata: str) -> list[str]:
        # An uninstaller that goes by its own list, as conda does, leaves a folder with our files.
        found = filter(pattern.fullmatch, names)
        return [name for name in found if os.path.exists(f"{site}/{name}/{metadata}")]

    return live(DIST_INFO, "METADATA") or live(_EGG_INFO, "PKG-INFO")


def _not_installed(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"{what}: this Ray is editable, or a source checkout.",
        "Change a checkout with git, or install Ray from a wheel.",
    )
