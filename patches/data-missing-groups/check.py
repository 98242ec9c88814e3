"""Group by two columns, of which the first is missing as NaN in some rows and as None in others."""

import inspect
import operator
import sys
from importlib import import_module
from importlib.util import find_spec
from unittest import mock

try:
    import pandas as pd
    import pyarrow as pa
    import ray
    from ray.data import aggregate, grouped_data
    from ray.data._internal import table_block
    from ray.data._internal.planner.exchange.sort_task_spec import SortKey
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# A block records its node, and there is no cluster.
ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()
table_block.SizeEstimator = lambda: mock.Mock(size_bytes=int)
NAN, KEYS = float("nan"), ["x", "k"]
SORTED = {"x": [NAN, NAN, None, None, None], "k": list("abacc")}  # as Arrow sorts them
COUNT = aggregate.AggregateFn(
    lambda _: 0, operator.add, accumulate_block=lambda _, block: len(block), name="n"
)


def expect(sizes, how):
    if sorted(sizes) != [1, 2, 2]:
        print(f"Groups of 1, 2 and 2 rows with a missing key have {sizes} rows, {how}.")
        sys.exit(10)


def mapped(block):
    sizes, data = [], mock.MagicMock()
    grouped = grouped_data.GroupedData.__new__(grouped_data.GroupedData)
    vars(grouped).update(_dataset=data, _key=KEYS, _num_partitions=None)
    grouped.map_groups(lambda group: sizes.append(len(group)) or group, batch_format="pyarrow")
    (call,) = data.sort.return_value.method_calls
    list(call.args[0](block))
    return sizes


def counted(blocks):
    first = BlockAccessor.for_block(blocks[0])
    name = "_aggregate" if hasattr(first, "_aggregate") else "combine"
    key = (
        SortKey(KEYS) if "sort_key" in inspect.signature(getattr(first, name)).parameters else KEYS
    )
    parts = [getattr(BlockAccessor.for_block(each), name)(key, [COUNT]) for each in blocks]
    merge = getattr(first, "_combine_aggregated_blocks", None) or first.aggregate_combined_blocks
    return BlockAccessor.for_block(merge(parts, key, [COUNT], True)[0]).to_numpy()


expect(mapped(pa.table(SORTED)), "in map_groups")
for make in (pa.table, pd.DataFrame):
    halves = [
        {name: values[at] for name, values in SORTED.items()} for at in (slice(2), slice(2, 5))
    ]
    expect(counted([make(each) for each in halves])["n"].tolist(), "in a count of two blocks")
expect(counted([pa.table(SORTED)])["n"].tolist(), "in a count of one block")

if find_spec(name := "ray.data._internal.execution.operators.hash_aggregate_v2"):
    by_arrow, asked = import_module(name), (KEYS, (aggregate.Count(),))
    part = by_arrow._make_aggregating_transformer(*asked)(pa.table(SORTED))
    results = [*by_arrow._make_aggregating_reduce_fn(*asked)(0, [[part]])]
    if whole := getattr(by_arrow, "_make_complete_aggregating_block_fn", None):
        results += whole(*asked)([pa.table(SORTED)], None)
    for result in results:
        expect(result["count()"].to_pylist(), "in a count by Arrow")

# Where no group has both marks, each keeps its own.
kept = counted([pa.table({"x": [NAN, None], "k": ["b", "a"]})])
assert kept["k"].tolist() == ["b", "a"], kept
