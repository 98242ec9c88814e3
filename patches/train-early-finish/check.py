"""Ask whether a worker is running, while its threads are slow to begin."""

import builtins
import sys
import threading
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
FOREIGN = ("ray",)
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
module = load("train/v2/_internal/execution/worker_group/thread_runner.py")
may_train, may_monitor = threading.Event(), threading.Event()


class Slow(threading.Thread):
    def run(self):
        (may_monitor if self.name.startswith("Monitor") else may_train).wait(30)
        super().run()


def fail():
    raise ValueError("on purpose")


module.logger = mock.Mock()
runner = module.ThreadRunner()
with mock.patch("threading.Thread", Slow):
    runner.run(fail)
if not runner.is_running():
    print("A worker whose function has yet to start counts as finished.")
    sys.exit(10)
may_train.set()
runner._thread.join(0.2)
if not runner.is_running() and runner.get_error() is None:
    print("A worker whose function failed counts as finished, with no error.")
    sys.exit(10)
may_monitor.set()
for thread in threading.enumerate():
    if isinstance(thread, Slow):
        thread.join(30)
assert not runner.is_running()
assert runner.get_error() is not None
