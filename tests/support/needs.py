"""What tests need from the machine. Whatever is missing is a skip, and under CI a failure."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FORMAT_1 = ROOT / "tests/fixtures/format-1"
DOWNLOADS = ROOT / ".tox" / "downloads"
SEARCH_PATH = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path(), "/usr/sbin"])
NOTHING_RAN = 77
"""The exit code of a run in which all was skipped. toxfile.py makes tox say SKIP for it."""


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")


def program(name):
    return shutil.which(name, path=SEARCH_PATH) or missing(name)


def root():
    if os.geteuid() != 0:
        missing("root")


def python(version):
    """An interpreter of another version. A pyenv shim may be on PATH and yet not run."""
    for folder in os.get_exec_path():
        candidate = shutil.which(f"python{version}", path=folder)
        probe = [candidate, "-c", "import sys; print(sys.executable)"]
        found = candidate and subprocess.run(probe, capture_output=True, text=True).stdout
        if found:
            return found.strip()
    return missing(f"Python {version}")


def download(requirement, *options):
    """A distribution's file, without its dependencies, kept between runs."""
    tag = [sys.implementation.cache_tag, requirement, *options]
    folder = DOWNLOADS / "_".join(tag).replace("=", "-").replace(":", "")
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not list(folder.glob("*-*")):
            pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder]
            subprocess.run([*pip, *options, requirement], check=True)
    (found,) = folder.glob("*-*")
    return found


def run_or_skip(main):
    """For a script that is not run by pytest. Gives its exit code."""
    try:
        return main()
    except pytest.skip.Exception as skipped:
        print(f"Skipped, since {skipped}.")
        return NOTHING_RAN
