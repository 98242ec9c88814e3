"""The figures of speed in the docs: `tox -e benchmark`, or with `-- SECTION ...` for some."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from tests.benchmark import cluster, diagnosis, explain, scale, startup, wheel

SECTIONS = {
    "startup": startup,
    "diagnosis": diagnosis,
    "explain": explain,
    "wheel": wheel,
    "scale": scale,
    "cluster": cluster,
}

print(
    f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores", flush=True
)
for name in sys.argv[1:] or SECTIONS:
    with tempfile.TemporaryDirectory() as folder:
        SECTIONS[name].measure(Path(folder))
