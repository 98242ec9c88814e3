"""Ray Data builds a tensor column from arrays, and from one element of another column."""

import sys


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import numpy as np
    from ray.data.extensions import TensorArray
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")

try:
    column = TensorArray([np.zeros(2), np.ones(2)])
    assert TensorArray(column[1]).to_numpy().tolist() == [[1, 1]]
except (AttributeError, ValueError) as error:
    if "VisibleDeprecationWarning" in str(error):
        stop(10, "No tensor column can be built with this NumPy.")
    if "Unable to avoid copy" in str(error):
        stop(10, "A tensor column cannot be built from one element with this NumPy.")
    raise
