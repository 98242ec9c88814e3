"""Sort and group blocks whose key has missing values, through the tasks of a shuffle."""

import collections
import datetime
import inspect
import random
import sys
from unittest import mock

try:
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import ray
    from ray.data import block as blocks
    from ray.data._internal import table_block
    from ray.data._internal.planner.exchange import sort_task_spec
    from ray.data.aggregate import AggregateFn
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# A block records its node, and there is no cluster.
ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()
table_block.SizeEstimator = lambda: mock.Mock(size_bytes=int)
sort_task_spec.cached_remote_fn = lambda function: mock.Mock(remote=function)
sort_task_spec.ProgressBar = lambda *_, **__: mock.Mock(fetch_until_complete=list)
SortKey = sort_task_spec.SortKey
DAYS = [datetime.datetime(2000, 1, day, 12) for day in (1, 2, 3)]


def expect(is_right, defect):
    if not is_right:
        print(defect)
        sys.exit(10)


def accessor(block):
    return blocks.BlockAccessor.for_block(block)


def values(*parts):
    rows = (row for part in parts for row in accessor(part).iter_rows(public_row_format=True))
    return [None if pd.isna(row["k"]) else row["k"] for row in rows]


def sorts(make, keys, descending):
    block, key = make({"k": keys}), SortKey("k", descending)
    present = sorted((value for value in values(block) if value is not None), reverse=descending)
    wanted = [*present, *[None] * (len(keys) - len(present))]
    sampled = sort_task_spec.SortTaskSpec.sample_boundaries([block], key, 5)
    if descending and isinstance(key.get_descending(), bool):  # the planner then turns them round
        sampled.reverse()
    halves = accessor(block).sort_and_partition([(accessor(block).to_numpy()["k"][1],)], key)
    parts = accessor(block).sort_and_partition(sampled, key)
    # A sample with missing values can leave the boundaries in any order.
    unordered = [(np.nan,), (2.0,)] if isinstance(keys[0], float) else sampled
    scattered = accessor(block).sort_and_partition(unordered, key)
    is_cut = present[0] in values(halves[0]) and present[-1] in values(halves[1])
    return is_cut and values(*parts) == values(*halves) == values(*scattered) == wanted


def counts(make, keys):
    started = []

    def start(key):
        started.append(key)
        expect(len(started) < 100, "Grouping by a column with missing values never ends.")
        return 0

    def finish(count):
        start(None)
        return count

    count = AggregateFn(
        start,
        lambda one, other: one + other,
        accumulate_block=lambda so_far, block: so_far + len(block),
        finalize=finish,
        name="n",
    )
    own = accessor(make({"k": keys}))
    combine = getattr(own, "_aggregate", None) or own.combine
    key = SortKey("k") if "sort_key" in inspect.signature(combine).parameters else "k"
    both = accessor(make({"k": keys, "j": [0] * len(keys)}))
    two_keys = ["k", "j"] if key == "k" else SortKey(["k", "j"])
    groups = len(getattr(both, combine.__name__)(two_keys, [count]))
    expect(groups == 3, "Grouping by two columns takes each missing key for a group of its own.")
    merge = getattr(own, "_combine_aggregated_blocks", None) or own.aggregate_combined_blocks
    combine_rest = getattr(accessor(make({"k": keys[1:]})), combine.__name__)
    # Ray 2.34 to 2.39 cannot build a block of nothing but NaT.
    last = own.slice(3, 4, True) if isinstance(keys[0], float) else make({"k": keys[1:3]})
    combine_last = getattr(accessor(last), combine.__name__)
    parts = [each(key, [count]) for each in (combine, combine_rest, combine_last)]
    merged, _ = merge(parts, key, [count], True)
    return collections.Counter(zip(values(merged), accessor(merged).to_numpy()["n"].tolist()))


random.seed(0)  # for Ray's samples
np.random.seed(0)
for make in (pa.table, pd.DataFrame):
    for keys in ([1.0, 2.0, 3.0, *[np.nan] * 4], [*DAYS, *[None] * 4], [*"abc", *[None] * 4]):
        is_right = sorts(make, keys, False) and sorts(make, keys, True)
        expect(is_right, "Sorting by a column with missing values repeats or misplaces rows.")
    for first, second, none in ((1.0, 2.0, np.nan), (*DAYS[:2], None)):
        found = counts(make, [first, second, none, none])
        wanted = {(first, 1): 1, (second, 2 if first == 1.0 else 3): 1, (None, 5): 1}
        expect(found == wanted, "Grouping by a column with missing values repeats a group.")

for name in ("_get_block_boundaries", "_get_group_boundaries_sorted_numpy"):
    if hasattr(blocks, name):
        times = np.array([DAYS[0], None, None], "datetime64[s]")
        for columns in ([times], [np.array([1, 1, 2]), np.array([np.nan, np.nan, 0])]):
            found = len(getattr(blocks, name)(columns)) - 1
            expect(found == 2, "map_groups takes each missing key for a group of its own.")
