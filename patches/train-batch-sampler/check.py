"""Prepare a loader that has a batch sampler, for two workers."""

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
FOREIGN = ("ray", "torch", "numpy", "packaging")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)


class Loader:
    sampler = worker_init_fn = generator = collate_fn = dataset = None
    num_workers = pin_memory = drop_last = timeout = 0

    def __init__(self, batch_size=None, batch_sampler=None, **_):
        self.batch_size = batch_size
        self.batch_sampler = batch_sampler or (batch_size and "default")


for kind in ("DistributedSampler", "IterableDataset", "RandomSampler", "SequentialSampler"):
    setattr(stand_in, kind, type(kind, (), {"__init__": lambda *_, **__: None}))
stand_in.configure_mock(DataLoader=Loader, Accelerator=object, Optimizer=object)
stand_in.__version__ = "2.1.0"
stand_in.Version = str
stand_in.session.get_world_size.return_value = 2
stand_in.train.get_context().get_world_size.return_value = 2
ways = [load("train/torch/train_loop_utils.py")._TorchAccelerator().prepare_data_loader]
SECOND = "train/v2/torch/train_loop_utils.py"
if (Path(find_spec("ray").origin).parent / SECOND).exists():
    ways.append(load(SECOND).prepare_data_loader)

for prepare in ways:
    for size in (None, 4):
        assert prepare(Loader(size), move_to_device=False).batch_size == size
    own = Loader(batch_sampler="own")
    assert prepare(own, add_dist_sampler=False, move_to_device=False) is own
    try:
        prepared = prepare(own, move_to_device=False)
    except ValueError:
        continue
    if prepared.batch_sampler is None:
        print("A loader with a batch sampler becomes one that yields single samples.")
        sys.exit(10)
