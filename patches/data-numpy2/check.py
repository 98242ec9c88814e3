"""Ray Data builds a tensor column from arrays, and from one element of another column."""

import sys
import traceback


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import numpy as np
    from ray.data.extensions import TensorArray, TensorArrayElement
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")

defects = []
for values in ([np.ones(2)], TensorArrayElement(np.ones(2))):
    try:
        assert TensorArray(values).to_numpy().tolist() == [[1, 1]]
    except (AttributeError, ValueError) as error:
        if "VisibleDeprecationWarning" in str(error):
            defects.append("No tensor column can be built with this NumPy.")
        elif "Unable to avoid copy" in str(error):
            defects.append("A tensor column cannot be built from one element with this NumPy.")
        else:
            raise
        traceback.print_exc()
if defects:
    stop(10, defects[0])
