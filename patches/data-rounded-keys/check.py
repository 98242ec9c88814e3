"""Group a pandas block by a large integer and a float."""

import inspect
import sys
from importlib import import_module
from unittest import mock

try:
    import pandas as pd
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


def grouped(ids):
    count = AggregateFn(
        init=lambda key: 0,
        accumulate_block=lambda total, block: total + len(block),
        merge=lambda a, b: a + b,
        name="rows",
    )
    block = pd.DataFrame({"id": ids, "price": 0.5})
    result = aggregate_blocks([block], ["id", "price"], [count])
    return [int(each) for each in result.to_pandas()["id"]]


for ids, may_refuse in ([1, 2, 2**60], False), ([2**60, 2**60 + 1], True):
    try:
        got = grouped(ids)
    except ValueError as error:
        if may_refuse and "would round" in str(error):
            continue
        raise
    if got != ids:
        print(f"Grouping by the integers {ids} and a float gives the keys {got}.")
        sys.exit(10)
