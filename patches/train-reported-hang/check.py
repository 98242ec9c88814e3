"""Wait for the reported checkpoints, while a report with no checkpoint arrives."""

import asyncio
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
FOREIGN = ("ray", "pydantic")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
for kind in ("_CheckpointManager", "ReportCallback", "WorkerGroupCallback", "BaseModel"):
    setattr(stand_in, kind, type(kind, (), {}))


async def wait(condition, predicate=None, *_, **__):
    await condition.wait_for(predicate)


stand_in.configure_mock(wait_with_logging=wait, __version__="2")
Manager = load("train/v2/_internal/execution/checkpoint/checkpoint_manager.py").CheckpointManager
if not hasattr(Manager, "get_all_reported_checkpoints"):
    print("This Ray has no get_all_reported_checkpoints.")
    sys.exit(20)


class Bare(Manager):
    def __init__(self):
        self._condition = asyncio.Condition()
        self._current_report_index = 0
        self._checkpoint_results = []
        self._pending_training_results = {}

    def __getattr__(self, _):
        return mock.MagicMock()


async def main():
    manager = Bare()
    waiting = asyncio.ensure_future(manager.get_all_reported_checkpoints(1))
    await asyncio.sleep(0.01)
    assert not waiting.done(), waiting.result()
    manager.after_report(mock.Mock(checkpoint=None), [{}])
    for _ in range(50):
        await asyncio.sleep(0)
    if not waiting.done():
        print("get_all_reported_checkpoints still waits after the report was counted.")
        return 10
    assert waiting.result() == []
    return 0


sys.exit(asyncio.run(main()))
