"""Convert a column that Ray holds as pickled objects, as `write_json` does."""

import json
import sys

try:
    import numpy as np
    import pyarrow as pa
    from ray.data import extensions
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(extensions, "ArrowPythonObjectArray"):
    print("This Ray holds no objects in Arrow blocks.")
    sys.exit(20)

for values in (["a", 1], [[1, 2], [3, 4]]):
    block = pa.table({"x": extensions.ArrowPythonObjectArray.from_objects(values), "z": [0, 0]})
    frame = BlockAccessor.for_block(block).to_pandas()
    found = [row.get("x") for row in json.loads(frame.to_json(orient="records"))]
    if found != values:
        print(f"The objects {values} are written to JSON as {found}.")
        sys.exit(10)
assert np.asarray(frame["x"].array, dtype=float).tolist() == values
for part in (
    BlockAccessor.for_block(frame).slice(1, 2, copy=False),
    BlockAccessor.for_block(frame[1:]).to_pandas(),
):
    # `to_json` would read beyond such an array, and may crash.
    if any(type(each.values) is np.ndarray and each.values.ndim < 2 for each in part._mgr.blocks):
        print("A slice of a frame with a column of objects is malformed.")
        sys.exit(10)
    assert json.loads(part.to_json(orient="records")) == [{"x": values[1], "z": 0}]
