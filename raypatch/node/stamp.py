"""What a stamp covers. The full path writes a stamp into the state, and the short path reads it.

A stamp has three parts: `answers`, the lines that a repeat prints for each question; `files`, the
paths that those answers relied on; and `digest`, a hash of what is at those paths. The state ships
in wheels and images, so marks such as <site> stand for absolute paths in both.
"""

from __future__ import annotations

import binascii
import hashlib
import os
import shlex
import sys

from raypatch.node import BUILTIN_FIXES, IN_BUNDLE
from raypatch.version import __version__

SITE, BUILTIN_MARK, FOLDER = "<site>", "<builtin>", "folder"
PLAIN = [__version__, IN_BUNDLE]
"""The facts of a question with no flag, no variable and no project."""
_LARGEST_FILE = 2**26


def project_files() -> list[str]:
    """Each pyproject.toml from the working folder up, by its relative path. A bundle reads none."""
    try:
        depth = os.getcwd().rstrip("/").count("/")
    except OSError:  # it was deleted
        return []
    paths = ("../" * steps + "pyproject.toml" for steps in range(depth + 1))
    return [] if IN_BUNDLE else [path for path in paths if os.path.isfile(path)]


def question(flags: list[str], site: str) -> str:
    """A hash of all that a run is asked: its flags, our variables, and the project's settings."""
    facts: list[object] = [*PLAIN, *flags]
    facts += sorted(item for item in os.environ.items() if item[0].startswith("RAYPATCH_"))
    for path in project_files():
        owners = [os.lstat(path), os.stat(path), os.stat(f"{site}/ray")]
        facts.append([path, observe(path), os.geteuid(), [info.st_uid for info in owners]])
    return hash_of(facts)


def marks(site: str) -> dict[str, str]:
    """The path that each mark stands for."""
    projects = {f"<{path}>": os.path.abspath(path) for path in project_files()}
    program = shlex.join(["python", sys.argv[0]]) + " "
    return {**projects, BUILTIN_MARK: BUILTIN_FIXES, "<program>": program, SITE: site}


def filled(text: str, paths: dict[str, str]) -> str:
    for mark, path in paths.items():
        text = text.replace(mark, path)
    return text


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
        return "link" if os.path.islink(path) else FOLDER
    except FileNotFoundError:
        return None


def read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a named pipe must not hang us
    try:
        return os.read(descriptor, min(os.fstat(descriptor).st_size, _LARGEST_FILE) + 1)
    finally:
        os.close(descriptor)


def digest_of(observed: list[str | None], record: bytes, state: bytes) -> str:
    """RECORD has the hash of the state, which has this digest. So that hash is left out.

    If the state was changed since, its hash is not found in RECORD, and the digest differs.
    """
    encoded = binascii.b2a_base64(hashlib.sha256(state).digest()).rstrip(b"=\n")
    listed = b"/raypatch.json,sha256=%s,%d" % (
        encoded.replace(b"+", b"-").replace(b"/", b"_"),
        len(state),
    )
    return hash_of([observed, hashlib.sha256(record.replace(listed, b"")).hexdigest()])


def hash_of(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
