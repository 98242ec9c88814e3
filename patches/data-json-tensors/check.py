"""Write a frame with a tensor column as JSON, as `write_json` does."""

import json
import sys

try:
    import numpy as np
    import pandas as pd
    from ray.data.extensions import TensorArray
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

for tensors in ([[]], [[1, 2], [3, 4]]):
    frame = pd.DataFrame({"x": TensorArray(np.array(tensors)), "z": 0})
    found = json.loads(frame.to_json(orient="records"))
    if found != [{"x": each, "z": 0} for each in tensors]:
        print(f"The tensors {tensors} are written to JSON as {found}.")
        sys.exit(10)
