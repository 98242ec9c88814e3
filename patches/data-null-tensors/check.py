"""Convert tensor columns that have a null row to NumPy, whole and from after that row."""

import sys

try:
    import numpy as np
    import pyarrow as pa
    from ray.data.extensions import ArrowTensorArray, ArrowVariableShapedTensorArray
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def expect(is_right, defect):
    if not is_right:
        print(defect)
        sys.exit(10)


def rows(column):
    return [None if row is None else row.tolist() for row in column.to_numpy()]


def with_a_null_row(array):
    storage = array.storage.take(pa.array([0, None, 1, 2, 3]))
    return pa.ExtensionArray.from_storage(array.type, storage)


column = with_a_null_row(ArrowTensorArray.from_numpy(np.arange(8).reshape(4, 2)))
defect = "A tensor column with a null row gives other rows' tensors."
# The last rows are left out, so that a wrong read stays inside the buffer.
expect(rows(column[:3]) == [[0, 1], None, [2, 3]], defect)
assert rows(column) == [[0, 1], None, [2, 3], [4, 5], [6, 7]]
expect(rows(column[2:4]) == [[2, 3], [4, 5]], defect)
assert rows(column[1:2]) == [None]

ragged = [np.arange(size) for size in (1, 2, 3, 4)]
column = with_a_null_row(ArrowVariableShapedTensorArray.from_numpy(ragged))
assert rows(column) == [[0], None, [0, 1], [0, 1, 2], [0, 1, 2, 3]]
