"""What a run is asked, as a hash. A change leaves those that it answers in the state's stamp.

The state ships in wheels and images, so nothing here depends on where Ray is installed.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache

from raypatch.node import BUILTIN_FIXES, IN_BUNDLE
from raypatch.version import __version__

HASHES_MEMBER = "raypatch/hashes"
"""In a bundle: the hash of the catalogue that it was made from, and that of what it asks for."""
QUIET = ("-q", "--quiet")
_LARGEST_FILE = 2**26
_ENDINGS = (".json", ".diff", ".patch")


def catalogue_hash() -> str:
    """The same for an installed raypatch and for the bundles that it makes."""
    return _hashes()[0]


def plain_question() -> str:
    """That of a run with no flags and no settings."""
    return _hashes()[1]


def question(flags: list[str], folders: Iterable[str], site: str) -> str:
    """Covers the flags, the project's settings, and the folders of fixes that those name."""
    facts: list[object] = [flag for flag in flags if flag not in QUIET]
    facts += filter(None, [os.environ.get("RAYPATCH_PATCHES")])
    for path in project_files():
        owners = [os.lstat(path), os.stat(path), os.stat(f"{site}/ray")]
        facts.append([path, observe(path), os.geteuid(), [info.st_uid for info in owners]])
    if not facts:
        return plain_question()
    in_folders = [(path, observe(path)) for folder in folders for path in _under(folder)]
    return hash_of([plain_question(), facts, in_folders])


def project_files() -> list[str]:
    """Each pyproject.toml from the working folder up to the repository's root. Not for a bundle."""
    try:
        depth = os.getcwd().rstrip("/").count("/")
    except OSError:  # it was deleted
        return []
    found: list[str] = []
    for folder in ("../" * steps for steps in range(0 if IN_BUNDLE else depth + 1)):
        found += filter(os.path.isfile, [f"{folder}pyproject.toml"])
        if os.path.exists(f"{folder}.git"):
            break
    return found


def observe(path: str) -> str | None:
    """A file's hash, or None if there is none.

    For a path that ends in /, a hash of the folder's names. With /*, of their sizes too.
    """
    if path.endswith("/*"):
        with os.scandir(path[:-1]) as entries:
            return hash_of(sorted((entry.name, entry.stat().st_size) for entry in entries))
    if path.endswith("/"):
        return hash_of(sorted(name for name in os.listdir(path) if name != "__pycache__"))
    try:
        return hashlib.sha256(read(path)).hexdigest()
    except IsADirectoryError:
        return "folder"
    except (FileNotFoundError, NotADirectoryError):
        return None


def read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a named pipe must not hang us
    try:
        return os.read(descriptor, min(os.fstat(descriptor).st_size, _LARGEST_FILE) + 1)
    finally:
        os.close(descriptor)


def hash_of(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


@lru_cache(maxsize=1)
def _hashes() -> list[str]:
    if IN_BUNDLE:
        import zipimport

        return zipimport.zipimporter(BUILTIN_FIXES).get_data(HASHES_MEMBER).decode().split()
    # hashes.json has the hashes of the pairs.
    names = sorted(os.listdir(BUILTIN_FIXES))
    paths = [f"{name}/{file}" for name in names for file in ("fix.json", "hashes.json")]
    found = [(path, observe(f"{BUILTIN_FIXES}/{path}")) for path in paths]
    return [hash_of([__version__, [each for each in found if each[1]]])] * 2


def _under(folder: str) -> Iterator[str]:
    """Each list of names, and each file that can be part of a fix."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        yield parent + "/"
        if os.path.basename(parent) == ".work":  # only its list of fixes is read
            folders[:], files[:] = [], []
        folders[:] = sorted(name for name in folders if name not in (".git", "__pycache__"))
        yield from (f"{parent}/{name}" for name in sorted(files) if name.endswith(_ENDINGS))
