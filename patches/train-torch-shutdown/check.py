"""Shut down workers whose torch process group never answers."""

import builtins
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from unittest import mock


def decorator(*things, **_):
    return things[0] if things else decorator


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    file = Path(find_spec("ray").origin).parent / path
    if not file.exists():
        print(f"This Ray has no {path}.")
        sys.exit(20)
    module = sys.modules["loaded"] = ModuleType("loaded")
    module.__builtins__ = {**vars(builtins), "__import__": importer}
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


# The real modules take seconds to import.
FOREIGN = ("ray", "torch", "packaging")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)


class GetTimeoutError(Exception):
    pass


def get(_=None, timeout=None, **__):
    if timeout is None:
        print("Train waits for ever for a torch process group to shut down.")
        sys.exit(10)
    raise GetTimeoutError


stand_in.configure_mock(Backend=object, BackendConfig=object, get=get, __version__="2.1.0")
stand_in.GetTimeoutError = stand_in.exceptions.GetTimeoutError = GetTimeoutError
module = load("train/torch/config.py")
module.logger = mock.Mock()
workers = mock.MagicMock(execute=get)
module._TorchBackend().on_shutdown(workers, mock.Mock())
assert workers.execute_async.call_args[0] == (module._shutdown_torch,)
