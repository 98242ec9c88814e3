"""Convert a pandas block whose tensors are all NaN to Arrow, as a write does."""

import sys

try:
    import numpy as np
    import pandas as pd
    from ray.data.block import BlockAccessor
    from ray.data.extensions import TensorArray
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

frame = pd.DataFrame({"x": TensorArray(np.full((1, 2), np.nan)), "missing": [None]})
table = BlockAccessor.for_block(frame).to_arrow()
if table["x"].null_count:
    print("A tensor of nothing but NaN becomes a null.")
    sys.exit(10)
assert table["missing"].null_count == 1
