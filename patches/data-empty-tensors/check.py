"""Convert to pandas a tensor column that has no rows, and one whose tensors are empty."""

import sys
import traceback

try:
    import numpy as np
    from ray.data.extensions import ArrowTensorArray, TensorDtype
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

for shape, rows in [((0,), 3), ((2, 0), 3), ((2, 2), 0), ((2, 2), 3)]:
    try:
        column = ArrowTensorArray.from_numpy(np.ones((3, *shape), "float32")).slice(0, rows)
        values = TensorDtype(shape, np.dtype("float32")).__from_arrow__(column).to_numpy()
    except Exception as error:
        if not isinstance(error.__cause__ or error, ValueError):
            raise
        traceback.print_exc()
        print(f"{rows} tensors of shape {shape} cannot be converted to Arrow and on to pandas.")
        sys.exit(10)
    assert (values.shape, values.dtype) == ((rows, *shape), "float32"), values
