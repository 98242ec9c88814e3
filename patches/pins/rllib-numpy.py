"""RLlib converts an action to the type of its space. It uses names that NumPy 2 has dropped."""

import sys
from importlib.util import find_spec

if not all(map(find_spec, ["gymnasium", "numpy", "tree"])):
    print("RLlib's packages are not installed.")
    sys.exit(77)

import numpy as np

if hasattr(np, "float_"):
    sys.exit(0)

try:
    from ray.rllib.utils.spaces.space_utils import convert_element_to_space_type
except (ImportError, AttributeError) as error:
    print(f"RLlib cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)

try:
    assert convert_element_to_space_type(1.0, 0) == 1
except AttributeError as error:
    if "np.float_" not in str(error):
        raise
    print("RLlib uses names that NumPy 2 dropped.")
    sys.exit(10)
