"""Tune and Train find their storage from a relative path, and leave other paths alone."""

import builtins
import os
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

try:
    import fsspec  # noqa: F401
    from pyarrow.fs import LocalFileSystem
except ImportError:
    print("Tune's packages are not installed.")
    sys.exit(77)

# The rest of Train takes seconds to import.
FOREIGN = ("ray",)
stand_in = mock.MagicMock(_BackgroundSyncer=object)


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


get_fs_and_path = load("train/_internal/storage.py").get_fs_and_path
assert get_fs_and_path("file:///runs")[1] == "/runs"
assert get_fs_and_path("bucket/runs", LocalFileSystem())[1] == "bucket/runs"
try:
    assert get_fs_and_path("./runs")[1] == os.path.join(os.getcwd(), "runs")
except ValueError as error:
    if "empty scheme" not in str(error):
        raise
    traceback.print_exc()
    print('storage_path="./runs" is refused.')
    sys.exit(10)
assert get_fs_and_path("~/runs")[1] == os.path.abspath(os.path.expanduser("~/runs"))
