"""A learner restores its optimizer's moments as tensors, and Adam's betas as plain numbers."""

import builtins
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

try:
    import numpy as np
except ImportError:
    print("NumPy is not installed.")
    sys.exit(77)


class Tensor:
    dtype = "float32"

    def __init__(self, value):
        self.value = value

    def itself(self, *_, **__):
        return self

    detach = float = is_floating_point = to = itself


def map_structure(function, value):
    if isinstance(value, dict):
        return {key: map_structure(function, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(map_structure(function, item) for item in value)
    return function(value)


# PyTorch and the rest of RLlib take seconds to import, and may not be installed.
FOREIGN = ("ray", "gymnasium", "tree", "torch")
torch = mock.MagicMock(Tensor=Tensor, from_numpy=Tensor, clone=Tensor.itself)
torch.is_tensor = lambda value: isinstance(value, Tensor)
stand_in = mock.MagicMock(override=lambda _: lambda method: method, map_structure=map_structure)
stand_in.PublicAPI = stand_in.DeveloperAPI = stand_in.OldAPIStack = lambda thing: thing
stand_in.try_import_torch = lambda: (torch, torch.nn)
stand_in.Learner, stand_in.RepeatedValues = object, set


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


utilities = load("rllib/utils/torch_utils.py")
stand_in.convert_to_torch_tensor = utilities.convert_to_torch_tensor
stand_in.copy_torch_tensors = utilities.copy_torch_tensors
stand_in.convert_to_numpy = lambda state: map_structure(
    lambda item: getattr(item, "value", item), state
)
methods = vars(load("rllib/core/learner/torch/torch_learner.py").TorchLearner)
get_state, set_state = (
    methods.get(name) or methods[f"_{name}"]
    for name in ("get_optimizer_state", "set_optimizer_state")
)

adam = mock.Mock()
adam.state_dict.return_value = {
    "state": {0: {"exp_avg": Tensor(np.ones(1))}},
    "param_groups": [{"betas": (0.9, 0.999), "params": [0]}],
}
learner = mock.MagicMock(_named_optimizers={"adam": adam}, _device="cpu")
set_state(learner, get_state(learner))
(restored,) = adam.load_state_dict.call_args.args
assert restored["state"][0]["exp_avg"].value.tolist() == [1]
if restored["param_groups"] != [{"betas": (0.9, 0.999), "params": [0]}]:
    print("RLlib restores Adam's betas as tensors, on which today's PyTorch may refuse to step.")
    sys.exit(10)
