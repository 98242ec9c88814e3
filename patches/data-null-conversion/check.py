"""Convert and join blocks in which a large integer, or a category, stands beside a null."""

import sys
from unittest import mock

try:
    import pandas as pd
    import pyarrow as pa
    import ray
    from ray.data._internal.pandas_block import PandasBlockAccessor, PandasBlockBuilder
    from ray.data._internal.planner.exchange.sort_task_spec import SortKey
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# A block records its node, and there is no cluster.
ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()
LARGE = 2**53 + 1


def expect(column, wanted, where):
    found = [None if pd.isna(value) else value for value in column.tolist()]
    if found != wanted:
        print(f"The values {wanted} become {found} {where}.")
        sys.exit(10)


table = BlockAccessor.for_block(pa.table({"x": [LARGE, None], "small": [2**60, None]}))
expect(table.to_numpy()["x"], [LARGE, None], "in a NumPy batch")
expect(table.to_pandas()["x"], [LARGE, None], "in a pandas batch")
assert table.to_numpy()["small"].dtype == float, "a column that floats can hold must stay as it was"

coded = BlockAccessor.for_block(pa.table({"x": pa.array(["a", None]).dictionary_encode()}))
expect(coded.to_numpy()["x"], ["a", None], "in a NumPy batch")

frame = pd.DataFrame({"x": pd.array([LARGE, None], dtype="Int64")})
expect(BlockAccessor.for_block(frame).to_numpy()["x"], [LARGE, None], "in a NumPy batch")

frames = [pd.DataFrame({"x": [LARGE], "id": [0]}), pd.DataFrame({"x": [2.0, None], "id": [1, 2]})]
builder = PandasBlockBuilder()
for each in frames:
    builder.add_block(each)
expect(builder.build()["x"], [LARGE, 2, None], "when blocks are joined")
merged, _ = PandasBlockAccessor.merge_sorted_blocks(frames, SortKey("id"))
expect(merged["x"], [LARGE, 2, None], "in a sort")
