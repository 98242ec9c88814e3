"""Merge sorted blocks of both formats, as the last task of a sort does."""

import inspect
import sys
import traceback
from unittest import mock

try:
    import pandas as pd
    import pyarrow as pa
    import ray
    from ray.data._internal.planner.exchange.sort_task_spec import SortKey, SortTaskSpec
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# A block records its node, and there is no cluster.
ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()
batch_format = [None] * ("batch_format" in inspect.signature(SortTaskSpec.reduce).parameters)
for blocks in (
    [pa.table({}), pd.DataFrame({"x": [1, 2, 3]})],
    [pd.DataFrame({"x": [1, 3]}), pa.table({"x": [2]})],
    [pa.table({"x": [2]}), pd.DataFrame({"x": [1, 3]})],
):
    try:
        merged, _ = SortTaskSpec.reduce(SortKey("x"), *batch_format, *blocks)
    except (AttributeError, TypeError):
        traceback.print_exc()
        print("A sort fails on a mix of pandas and Arrow blocks.")
        sys.exit(10)
    assert BlockAccessor.for_block(merged).to_numpy()["x"].tolist() == [1, 2, 3]
