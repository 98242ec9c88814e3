"""Join and group Arrow blocks, of which one has only NaN where the others have text."""

import inspect
import operator
import sys
from unittest import mock

try:
    import pyarrow as pa
    import ray
    from ray.data._internal import table_block
    from ray.data._internal.arrow_ops import transform_pyarrow
    from ray.data._internal.planner.exchange.sort_task_spec import SortKey
    from ray.data.aggregate import AggregateFn
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# A block records its node, and there is no cluster.
ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()
table_block.SizeEstimator = lambda: mock.Mock(size_bytes=int)
NAN = float("nan")

try:
    joined = transform_pyarrow.concat([pa.table({"k": ["a", None]}), pa.table({"k": [NAN]})])
except Exception as error:  # each release has an error of its own for this
    print(f"A block of missing values cannot be joined with a block of text: {error}")
    sys.exit(10)
if joined["k"].to_pylist() != ["a", None, None]:
    print(f"Text and missing values are joined as {joined['k'].to_pylist()}.")
    sys.exit(10)
numbers = transform_pyarrow.concat([pa.table({"k": [1.5]}), pa.table({"k": [NAN]})])
assert numbers["k"].null_count == 0, "NaN among floats must stay NaN."

own = BlockAccessor.for_block(numbers)
merge = getattr(own, "_combine_aggregated_blocks", None) or own.aggregate_combined_blocks
key = SortKey("k") if "sort_key" in inspect.signature(merge).parameters else "k"
count = AggregateFn(int, operator.add, accumulate_row=lambda n, row: n + 1, name="n")
for kind in (pa.string(), pa.null()):
    parts = [pa.table({"k": pa.nulls(1, kind), "n": [1]}), pa.table({"k": [NAN], "n": [2]})]
    counts = BlockAccessor.for_block(merge(parts, key, [count], True)[0]).to_numpy()["n"].tolist()
    if counts != [3]:
        print(f"The missing keys of two blocks are counted as {counts}, and not as one group.")
        sys.exit(10)
