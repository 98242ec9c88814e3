"""What TorchCheckpoint and RLlib load with the real torch. Prints JSON."""

import datetime
import json
import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from ray.rllib.core.rl_module.torch.torch_rl_module import TorchRLModule
from ray.train.torch import TorchCheckpoint
from torch import nn


class Own(nn.Sequential):
    pass


def same(first, second):
    return list(first) == list(second) and all(np.array_equal(first[k], second[k]) for k in first)


def whole(model):
    try:
        loaded = TorchCheckpoint.from_model(model).get_model()
    except pickle.UnpicklingError:
        return "refused"
    return type(loaded) is type(model) and same(loaded.state_dict(), model.state_dict())


def rllib(model, instead=None):
    module = mock.Mock(state_dict=model.state_dict, _module_state_file_name=lambda: "state.pt")
    with tempfile.TemporaryDirectory() as folder:
        TorchRLModule.save_state(module, folder)
        if instead:
            torch.save(instead, Path(folder, "state.pt"))
        try:
            TorchRLModule.load_state(module, folder)
        except pickle.UnpicklingError:
            return "refused"
    return same(module.set_state.call_args.args[0], model.state_dict())


layers = nn.Sequential(
    nn.Embedding(4, 2),
    nn.Conv2d(1, 1, 1),
    nn.BatchNorm2d(1),
    nn.LSTM(2, 2),
    nn.TransformerEncoderLayer(2, 1, 2),
    nn.TransformerEncoderLayer(2, 1, 2, activation="gelu"),
    nn.ModuleDict({"small": nn.Linear(2, 1).half(), "loss": nn.MSELoss()}),
)
dated = nn.Linear(2, 1)
dated.day = datetime.date(2024, 1, 1)  # harmless, and not on torch's list
torch.serialization.add_safe_globals([nn.Linear, np.ndarray])
before = set(torch.serialization.get_safe_globals())
with ThreadPoolExecutor(4) as pool:
    found = {"torch's layers": set(pool.map(whole, [layers] * 8)) == {True}}
found["the user's class"] = whole(Own(nn.ReLU()))
with torch.serialization.safe_globals([Own]):
    found["the user's class, allowed"] = whole(Own(nn.ReLU()))
found["another class"] = whole(dated)
found["RLlib's arrays"] = rllib(layers)
found["RLlib, another class"] = rllib(layers, {"day": dated.day})
found["RLlib, an array of objects"] = rllib(layers, {"names": np.array(["a"], object)})
found["torch's list is as it was"] = set(torch.serialization.get_safe_globals()) == before
print(json.dumps(found))
