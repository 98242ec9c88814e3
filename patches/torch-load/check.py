"""TorchCheckpoint and RLlib load what they saved, with a torch that loads only what it trusts."""

import builtins
import pickle
import sys
import traceback
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

try:
    import numpy as np
except ImportError:
    print("NumPy is not installed.")
    sys.exit(77)


class Module:
    pass


class Linear(Module):
    pass


class UsersOwn(Module):
    pass


trusted = {UsersOwn}


class WeightsOnly(pickle.Unpickler):
    def find_class(self, module, name):
        found = super().find_class(module, name)
        if module != "_codecs" and not {found, (found, f"{module}.{name}")} & trusted:
            raise pickle.UnpicklingError(f"Weights only load failed: {name} is not allowed.")
        return found


def load_as_torch_2_6(path, map_location=None, *, weights_only=None):
    with open(path, "rb") as file:
        return pickle.load(file) if weights_only is False else WeightsOnly(file).load()


def save(thing, path):
    Path(path).write_bytes(pickle.dumps(thing, protocol=2))


@contextmanager
def safe_globals(more):
    trusted.update(more)
    try:
        yield
    finally:
        trusted.difference_update(more)


def decorator(*things, **_):
    return things[0] if things else decorator


RAY = Path(find_spec("ray").origin).parent
# PyTorch takes seconds to import, and may not be installed.
FOREIGN = ("ray", "torch", "gymnasium")
stand_in = mock.MagicMock(PublicAPI=decorator, Deprecated=decorator)
stand_in.load, stand_in.save = load_as_torch_2_6, save
stand_in.nn.Module, stand_in.nn.modules.Linear = Module, Linear
stand_in.serialization = SimpleNamespace(safe_globals=safe_globals, get_safe_globals=trusted.copy)
stand_in.load_torch_model = lambda saved_model, model_definition: saved_model


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    def build_class(body, name, *bases):
        return __build_class__(body, name, *(each for each in bases if isinstance(each, type)))

    own = {"__import__": importer, "__build_class__": build_class}
    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), **own}}
    file = RAY / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


def whole_model():
    checkpoint = load("train/torch/torch_checkpoint.py").TorchCheckpoint()
    checkpoint.as_directory = lambda: nullcontext(".")
    model = UsersOwn()
    model.layer = Linear()
    save(model, checkpoint.MODEL_FILENAME)
    assert isinstance(checkpoint.get_model().layer, Linear)


def rllib_state():
    """Some releases save a module's weights with torch, as NumPy arrays."""
    stand_in.try_import_torch = lambda: (stand_in, stand_in.nn)
    stand_in.override = lambda _: decorator
    stand_in.convert_to_numpy = lambda state: {key: np.array(state[key]) for key in state}
    module = load("rllib/core/rl_module/torch/torch_rl_module.py").TorchRLModule
    if "load_state" in vars(module):
        made = mock.Mock(state_dict=lambda: {"bias": [0.5]}, _module_state_file_name=lambda: "pt")
        module.save_state(made, ".")
        module.load_state(made, ".")
        assert list(made.set_state.call_args.args[0]["bias"]) == [0.5]


for attempt in (whole_model, rllib_state):
    try:
        attempt()
    except pickle.UnpicklingError:
        traceback.print_exc()
        print("With torch 2.6 or later, Ray cannot load a model that it saved.")
        sys.exit(10)
    assert trusted == {UsersOwn}, "what the process trusts must be as it was"
