"""Find the distinct values of three blocks that each have a NaN."""

import inspect
import sys
from importlib import import_module
from unittest import mock

try:
    import pyarrow as pa
    from ray.data import aggregate
    from ray.data._internal.size_estimator import SizeEstimator
    from ray.data.block import BlockAccessor

    if not hasattr(aggregate, "Sum"):
        aggregate = import_module("ray.data._internal.aggregate")
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(aggregate, "Unique"):
    print("This Ray has no aggregate for distinct values.")
    sys.exit(20)


def aggregate_blocks(blocks, keys, aggs):
    """Aggregate each block, and merge the results, as the tasks of a shuffle do."""
    accessors = [BlockAccessor.for_block(block) for block in blocks]
    kind = type(accessors[0])
    first = getattr(kind, "_aggregate", None) or kind.combine
    merge = getattr(kind, "_combine_aggregated_blocks", None) or kind.aggregate_combined_blocks
    if "sort_key" in inspect.signature(first).parameters:
        keys = import_module("ray.data._internal.planner.exchange.sort_task_spec").SortKey(keys)
    # Asking for a block's node, or for a row's size, would start Ray.
    node = mock.patch("ray.runtime_context.get_runtime_context")
    with node, mock.patch.object(SizeEstimator, "add"):
        partial = [first(each, keys, aggs) for each in accessors]
        merged, _ = merge(partial, keys, aggs, finalize=True)
    return BlockAccessor.for_block(merged)


blocks = [pa.table({"x": [value, float("nan")]}) for value in (1.0, 2.0, 1.0)]
(got,) = aggregate_blocks(blocks, None, [aggregate.Unique("x")]).to_arrow()[0].to_pylist()
if sorted(map(str, got)) != ["1.0", "2.0", "nan"]:
    print(f"The distinct values of three blocks are {got}.")
    sys.exit(10)
