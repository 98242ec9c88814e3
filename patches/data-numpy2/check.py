"""Ray Data builds a tensor column from arrays or from one element, and casts one to a number."""

import sys
import traceback


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import numpy as np
    from ray.data.extensions import TensorArray, TensorArrayElement
    from ray.data.read_api import RangeDatasource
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

try:
    assert float(TensorArrayElement(np.array([7]))) == 7
except TypeError as error:
    if "converted to Python scalars" not in str(error):
        raise
    traceback.print_exc()
    defects.append("A tensor of one element cannot be cast to a number with this NumPy.")
try:
    source = RangeDatasource(2, block_format="tensor", tensor_shape=(3,), column_name="x")
    assert source.estimate_inmemory_data_size() == 48
    assert source.get_read_tasks(1)
except AttributeError as error:
    if "product" not in str(error):
        raise
    traceback.print_exc()
    defects.append("range_tensor fails with this NumPy.")
if defects:
    stop(10, defects[0])
