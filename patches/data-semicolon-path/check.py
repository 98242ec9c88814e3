"""Resolve a path with a semicolon in its last part, for a filesystem that the caller names."""

import sys
from pathlib import Path

try:
    from pyarrow.fs import LocalFileSystem
    from ray.data.datasource.path_util import _resolve_paths_and_filesystem
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

for name in ("out;v2", "out", "out#1"):
    path = str(Path(name).resolve())
    (got,), _ = _resolve_paths_and_filesystem(path, LocalFileSystem())
    if got != path:
        print(f"The path {name} becomes {Path(got).name}.")
        sys.exit(10)
