"""Merge sorted pandas blocks, and convert the result to Arrow, as a write does."""

import sys
from unittest import mock

try:
    import pandas as pd
    import ray
    from ray.data._internal.pandas_block import PandasBlockAccessor
    from ray.data._internal.planner.exchange.sort_task_spec import SortKey
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# A block records its node, and there is no cluster.
ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()
frames = [pd.DataFrame({"x": [1, 3]}), pd.DataFrame({"x": [0, 2]})]
merged, _ = PandasBlockAccessor.merge_sorted_blocks(frames, SortKey("x"))
table = PandasBlockAccessor(merged).to_arrow()
assert table["x"].to_pylist() == [0, 1, 2, 3]
if table.column_names != ["x"]:
    print(f"After a sort, a block of the column x is written with {table.column_names}.")
    sys.exit(10)
