"""Compute three aggregates that have one name."""

import inspect
import sys
from importlib import import_module
from unittest import mock

try:
    import pandas as pd
    import pyarrow as pa
    from ray.data._internal.size_estimator import SizeEstimator
    from ray.data.aggregate import AggregateFn
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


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


def constant(value):
    return AggregateFn(
        init=lambda key: 0, accumulate_block=lambda *_: value, merge=max, name="same"
    )


for block in pa.table({"x": [1]}), pd.DataFrame({"x": [1]}):
    try:
        result = aggregate_blocks([block, block], None, [constant(n) for n in (1, 2, 3)])
    except KeyError as error:
        print(f"The merge of three aggregates of one name lacks {error}.")
        sys.exit(10)
    got = result.to_pandas().to_dict("records")
    if got != [{"same": 1, "same_2": 2, "same_3": 3}]:
        print(f"Three aggregates of one name give {got}.")
        sys.exit(10)
