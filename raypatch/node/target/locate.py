"""Find Ray without importing it, so that a broken Ray can be repaired."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from typing import IO, NamedTuple, Protocol

from raypatch.errors import PatchError, UnsupportedError
from raypatch.node.files.access import is_writable
from raypatch.node.files.names import path_of
from raypatch.node.files.reading import RAY_FILE_LIMIT, hash_file, is_working_folder, read_file
from raypatch.node.files.staging import is_temporary
from raypatch.node.target.conda import conda_packages, record_from_conda
from raypatch.node.target.interpreter import Interpreter, prefix_of

DIST_INFO = re.compile(r"ray-(\d[\w.!+]*)\.dist-info", re.ASCII)
_EGG_INFO = r"(?a)ray-\d[\w.!+]*-py3\.\d+\.egg-info"
STATE_FILE = "raypatch.json"
REMOVED = "raypatch-removed"
"""In the .dist-info: the folder of removed files' backups, and the stem of their journal."""
HOOK = "raypatch-hook"
"""The stem of the import hook's files, which lie beside Ray."""


class Tree(Protocol):
    """Ray's files, installed or in a wheel, under the names that an installed RECORD uses."""

    @property
    def info(self) -> str:
        """The name of the .dist-info folder."""

    @property
    def has_record(self) -> bool:
        """If not, conda's list is read in RECORD's place, and is never written."""

    @property
    def interpreter(self) -> Interpreter:
        """The Python that checks whether results compile."""

    @property
    def hook_bundle(self) -> str | None:
        """The path of the import hook's bundle, if there is a hook."""

    def read(self, name: str) -> bytes | None: ...

    def open(self, name: str) -> IO[bytes]: ...

    def hash_of(self, name: str) -> str | None:
        """For a file of any size."""

    def sizes_under(self, folder: str) -> dict[str, int] | None:
        """By the name of each file, at any depth. None if there is no such folder."""

    def conda_list(self) -> bytes | None:
        """If conda installed this Ray and gave it a RECORD too, conda's own list as a RECORD."""

    def is_executable(self, name: str) -> bool: ...

    def reinstall_hint(self) -> str:
        """A hint on how to reinstall Ray, for when the stock files cannot be recovered."""


def release_of(tree: Tree) -> str:
    """The public version: 2.9.3, also for 2.9.3+raypatch.h1234."""
    return version_of(tree).partition("+")[0]


def version_of(tree: Tree) -> str:
    """As an installer or a scanner sees it."""
    return tree.info.rpartition(".")[0].split("-")[1]


class Install(NamedTuple):
    site: str
    """The folder that holds Ray's package and its .dist-info."""
    info: str
    interpreter: Interpreter

    @property
    def has_record(self) -> bool:
        return self.info.endswith(".dist-info")

    @property
    def metadata_name(self) -> str:
        return _metadata_name(self.info)

    @property
    def installer(self) -> bytes:
        return (read_file(f"{self.site}/{self.info}/INSTALLER") or b"").strip()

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
                    self.reinstall_hint(),
                )
        return f"{self.site}/{name}"

    def read(self, name: str) -> bytes | None:
        is_record = name == f"{self.info}/RECORD"
        if is_record and not self.has_record:
            return record_from_conda(self.site, release_of(self))
        data = read_file(self.path(name), RAY_FILE_LIMIT)
        if is_record and data and data.startswith(self.journal_row):
            return data[len(self.journal_row) :]
        return data

    def open(self, name: str) -> IO[bytes]:
        return open(self.path(name), "rb")

    def hash_of(self, name: str) -> str | None:
        return hash_file(self.path(name))

    def sizes_under(self, folder: str) -> dict[str, int] | None:
        if not os.path.isdir(top := self.path(f"{folder}/")):
            return None
        sizes = {}
        with os.scandir(top) as entries:
            for entry in entries:
                name = f"{folder}/{entry.name}"
                if entry.is_dir(follow_symlinks=False):
                    sizes.update(self.sizes_under(name) or {})
                else:
                    sizes[name] = entry.stat().st_size if entry.is_file() else 0
        return sizes

    def conda_list(self) -> bytes | None:
        if self.has_record and self.installer == b"conda":
            with suppress(UnsupportedError):  # the environment was copied without conda's lists
                return record_from_conda(self.site, release_of(self))
        return None

    @property
    def journal_row(self) -> bytes:
        """RECORD's first line during a change, while it has no proper row for the state file.

        It makes an uninstaller take that file, which would otherwise keep the .dist-info alive.
        It is spelt another way, and `read` hides it, since a proper row means a patched Ray.
        """
        return f"{self.info}/./{STATE_FILE},,\n".encode()

    def is_executable(self, name: str) -> bool:
        return os.access(self.path(name), os.X_OK)

    def reinstall_hint(self) -> str:
        release = release_of(self)
        if packages := self._conda_packages():
            pins = [f"{name}=={release}" for name in packages]
            return f"Reinstall Ray: {self.install_command('--force-reinstall', '--no-deps', *pins)}"
        # No cache: a patcher that wrote through uv's links has spoiled it too.
        again = ["--reinstall", "--no-cache"] if self.installer == b"uv" else ["--force-reinstall"]
        return f"Reinstall Ray: {self.install_command(*again, '--no-deps', f'ray=={release}')}"

    def install_command(self, *words: str) -> str:
        """With the installer that installed Ray, and into the same place."""
        python = self.interpreter.executable
        is_target, is_users = _is_target(self.site), _is_users(self.site)
        if self._conda_packages():
            command = ["conda", "install", "-p", prefix_of(self.site)]
        elif self.installer == b"uv":
            command = ["uv", "pip", "install", "--python", python]
            command += ["--target", self.site] if is_target or is_users else []
        else:
            place = ["--user"] if is_users else []
            command = [python, "-m", "pip", "install"]
            command += ["--upgrade", "--target", self.site] if is_target else place
        return shlex.join([*command, *words])

    def _conda_packages(self) -> dict[str, str]:
        by_conda = self.installer == b"conda" or not self.has_record
        return conda_packages(self.site, release_of(self)) if by_conda else {}

    def saved_path(self, name: str, digest: str) -> str:
        """Where a hand edit is kept. Equal paths mean equal content.

        It is outside ray/, so that an uninstall neither deletes an edit nor leaves a `ray` folder.
        """
        return self.path(f"raypatch-saved/{path_of(name)}.{digest[:12]}")

    @property
    def staging_folder(self) -> str:
        """Beside Ray, since a stray file inside it or its .dist-info would outlast an uninstall.

        A user who may write only to Ray's own folders has no other place than the package.
        """
        return self.site if is_writable(self.site) else self.path("ray/")

    @property
    def lock_file(self) -> str:
        # Installers write INSTALLER afresh, while METADATA may be a link that other venvs share.
        installer = self.path(f"{self.info}/INSTALLER")
        return installer if os.path.exists(installer) else self.path(self.metadata_name)

    @property
    def hook_bundle(self) -> str | None:
        return f"{self.site}/{HOOK}.pyz" if os.path.exists(f"{self.site}/{HOOK}.pth") else None


def locate(interpreter: Interpreter) -> Install:
    """The Ray that `interpreter` would import, ignoring a ray/ in the working folder."""
    for entry in interpreter.search_path:
        infos = _infos(entry or ".")
        if not (infos or os.path.isfile(os.path.join(entry, "ray/__init__.py"))):
            continue
        site = os.path.abspath(entry)
        if len(infos) > 1:
            raise UnsupportedError(
                f"{site} holds both {' and '.join(infos)}, so its Ray is ambiguous.",
                "Run `pip uninstall ray` until none is left, then install Ray again.",
            )
        if infos and os.path.isdir(f"{site}/ray"):
            return Install(site, infos[0], interpreter)
        if infos:
            raise _not_installed(f"{site}/{infos[0]} has no ray folder beside it")
        if not is_working_folder(site):
            raise _not_installed(f"{site}/ray has no .dist-info beside it")
    hint = "Run `pip install 'ray[default]==2.9.3'`, or point --python at a Python that has Ray."
    abandoned = [path for site in interpreter.search_path for path in abandoned_infos(site)]
    if abandoned:
        words = shlex.join(abandoned)
        hint += f" First remove a killed run's leftovers, which make uv fail: rm -r {words}"
    raise UnsupportedError(f"Ray is not installed for {interpreter.executable}.", hint)


def locate_in(site: str, interpreter: Interpreter) -> Install:
    """The Ray in this very folder, whatever else `interpreter` would find first."""
    return locate(interpreter._replace(search_path=(site,)))


def abandoned_infos(site: str) -> list[str]:
    """The .dist-info folders of Rays that are gone, which hold nothing but files of ours."""
    found = []
    for folder in (os.path.abspath(os.path.join(site, name)) for name in _info_names(site or ".")):
        with suppress(OSError):
            ours = (STATE_FILE, REMOVED, f"{REMOVED}.json")
            is_ours = all(name in ours or is_temporary(name) for name in os.listdir(folder))
            if is_ours and not os.path.islink(folder):
                found.append(folder)
    return found


def _is_target(site: str) -> bool:
    """Whether it is a folder that only `pip install --target` would install into."""
    given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return not site.endswith(("/site-packages", "/dist-packages")) or (
        site in map(os.path.abspath, given) and "/lib/python" not in site
    )


def _is_users(site: str) -> bool:
    base = os.environ.get("PYTHONUSERBASE") or os.path.expanduser("~/.local")
    return prefix_of(site) == os.path.abspath(base)


def _infos(site: str) -> list[str]:
    # An uninstaller that goes by its own list, as conda does, leaves a folder with our file alone.
    return [name for name in _info_names(site) if os.path.exists(f"{site}/{_metadata_name(name)}")]


def _info_names(site: str) -> list[str]:
    try:
        names = sorted(name for name in os.listdir(site) if name.startswith("ray-"))
    except OSError:
        return []
    return [name for name in names if DIST_INFO.fullmatch(name) or re.fullmatch(_EGG_INFO, name)]


def _metadata_name(info: str) -> str:
    return f"{info}/{'METADATA' if info.endswith('.dist-info') else 'PKG-INFO'}"


def _not_installed(what: str) -> UnsupportedError:
    hint = "Change a checkout with git, or install Ray from a wheel."
    return UnsupportedError(f"{what}: this Ray is editable, or a source checkout.", hint)
