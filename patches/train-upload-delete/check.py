"""Upload a checkpoint to a place inside its own folder, and see what is deleted."""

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
    module.__file__ = str(file)
    module.__builtins__ = {**vars(builtins), "__import__": importer}
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


# The real modules take seconds to import.
FOREIGN = ("ray", "pyarrow")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)


class Checkpoint:
    def __init__(self, path, filesystem="local"):
        self.path, self.filesystem = path, filesystem


stand_in.retry = decorator
stand_in.train.Checkpoint = stand_in.Checkpoint = Checkpoint
module = load("train/v2/_internal/execution/context.py")
module.logger = mock.Mock()
upload = getattr(module.TrainContext, "_upload_checkpoint", None)
if upload is None:
    print("This Ray deletes no checkpoint after its upload.")
    sys.exit(20)


def is_deleted(saved):
    stand_in.delete_fs_path.reset_mock()
    upload(
        mock.MagicMock(),
        checkpoint_dir_name="one",
        metrics={},
        checkpoint=Checkpoint("/results"),
        delete_local_checkpoint_after_upload=True,
        checkpoint_upload_fn=lambda *_: saved,
    )
    return stand_in.delete_fs_path.called


if is_deleted(Checkpoint("/results/run/one")) or is_deleted(Checkpoint("/results")):
    print("The folder that holds the saved checkpoint is deleted after the upload.")
    sys.exit(10)
assert is_deleted(Checkpoint("/results-2/one"))
assert is_deleted(Checkpoint("/results/run/one", "remote"))
