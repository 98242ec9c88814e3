"""TorchCheckpoint gives back a whole model, with a torch that by default loads only weights."""

import builtins
import pickle
import sys
import traceback
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock


class Model:
    pass


def load_as_torch_2_6(path, map_location=None, *, weights_only=None):
    if weights_only is not False:
        raise pickle.UnpicklingError("Weights only load failed.")
    return Model()


def decorator(*things, **_):
    return things[0] if things else decorator


# PyTorch takes seconds to import, and may not be installed.
FOREIGN = ("ray", "torch")
stand_in = mock.MagicMock(FrameworkCheckpoint=object, PublicAPI=decorator, Deprecated=decorator)
stand_in.load, stand_in.nn.Module = load_as_torch_2_6, Model
stand_in.load_torch_model = lambda saved_model, model_definition: saved_model


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


checkpoint = load("train/torch/torch_checkpoint.py").TorchCheckpoint()
checkpoint.as_directory = lambda: nullcontext(".")
Path(checkpoint.MODEL_FILENAME).touch()
try:
    assert isinstance(checkpoint.get_model(), Model)
except pickle.UnpicklingError:
    traceback.print_exc()
    print("TorchCheckpoint cannot load a whole model with torch 2.6 or later.")
    sys.exit(10)
