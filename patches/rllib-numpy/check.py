"""RLlib sizes and flattens an observation, and converts an action, with this NumPy."""

import builtins
import re
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

try:
    import numpy as np
except ImportError:
    print("NumPy is not installed.")
    sys.exit(77)

# All of RLlib takes seconds to import, and needs packages that these functions do not.
FOREIGN = ("ray.rllib", "gymnasium", "tree")
stand_in = mock.MagicMock(override=lambda _: lambda method: method)
stand_in.PublicAPI = stand_in.DeveloperAPI = stand_in.OldAPIStack = lambda thing: thing
stand_in.map_structure = lambda function, *leaves, **_: function(*leaves)


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


def convert_action():
    assert spaces.convert_element_to_space_type(1.0, 0) == 1


def size_observation():
    space = mock.Mock(shape=(2, 3))
    assert preprocessors.NoPreprocessor(space, {"dim": 1}).size == 6


def flatten_list():
    flat = np.zeros(3)
    for kind in (preprocessors.NoPreprocessor, preprocessors.MultiBinaryPreprocessor):
        kind.write(mock.Mock(_size=2), [1, 2], flat, 1)
        assert flat.tolist() == [0, 1, 2]


def find_functions_of_models():
    """Running these files would need PyTorch and TensorFlow."""
    top = Path(find_spec("ray").origin).parent
    for folder in ("experimental/array", "rllib/algorithms/sac", "rllib/models"):
        for path in (top / folder).rglob("*.py"):
            for name in re.findall(r"\bnp\.(product|alltrue)\(", path.read_text("utf-8")):
                getattr(np, name)


spaces = load("rllib/utils/spaces/space_utils.py")
preprocessors = load("rllib/models/preprocessors.py")
preprocessors.NoPreprocessor.__init__.__globals__["_legacy_patch_shapes"] = mock.Mock()
failed = False
for step in (convert_action, size_observation, flatten_list, find_functions_of_models):
    try:
        step()
    except (AttributeError, ValueError) as error:
        if not re.search("np.float_|product|alltrue|avoid copy", str(error)):
            raise
        traceback.print_exc()
        failed = True
if failed:
    print("RLlib uses what NumPy 2 dropped.")
    sys.exit(10)
