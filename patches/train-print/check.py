"""The print that Train puts in a worker still writes to files, and to a redirected stdout."""

import builtins
import io
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

RAY = Path(find_spec("ray").origin).parent
PATH = "train/v2/_internal/logging/patch_print.py"
# The rest of Train takes seconds to import.
stand_in = mock.MagicMock()


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of Ray."""

    def importer(name, *rest):
        return stand_in if name.startswith("ray") else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = RAY / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


if not (RAY / PATH).exists():
    sys.exit(20)  # This Ray's Train leaves print alone.

file, captured = io.StringIO(), io.StringIO()
with mock.patch("builtins.print", print), mock.patch("logging.getLogger") as get_logger:
    load(PATH).patch_print_function()
    print("for the log")
    assert "for the log" in str(get_logger.mock_calls)
    print("loss", 0.5, sep=",", file=file)
    with redirect_stdout(captured):
        print("captured")
if file.getvalue() != "loss,0.5\n":
    print(f"In a Train worker, print writes {file.getvalue()!r} to a file.")
    sys.exit(10)
if captured.getvalue() != "captured\n":
    print("In a Train worker, print ignores redirect_stdout.")
    sys.exit(10)
