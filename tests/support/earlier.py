"""Earlier releases of raypatch, from this repository's history."""

import sys

from tests.support import needs
from tests.support.node import run

COMMITS = {"0.1.0": "4e8c4b1", "0.2.0": "72da76e", "0.3.0": "5f16446"}


def unpacked(version, folder):
    """A folder from which that release can be imported, with its bytecode."""
    folder.mkdir()
    script = 'git archive "$1" raypatch patches | tar -x -C "$2"'
    run(["bash", "-o", "pipefail", "-c", script, "bash", COMMITS[version], folder], cwd=needs.ROOT)
    run([sys.executable, "-m", "compileall", "-q", folder / "raypatch"])
    return folder
