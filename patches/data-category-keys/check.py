"""Sort and group frames by categories that are not in the order of their values."""

import inspect
import sys
from unittest import mock

try:
    import pandas as pd
    import ray
    from ray.data._internal.planner.exchange.sort_task_spec import SortKey, SortTaskSpec
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# A block records its node, and there is no cluster.
ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()
FORMAT = [None] * ("batch_format" in inspect.signature(SortTaskSpec.reduce).parameters)
LEVELS = ["low", "mid", "high"]


def frame(values, ordered):
    return pd.DataFrame({"x": pd.Categorical(values, LEVELS, ordered), "n": range(len(values))})


def sort(blocks, boundaries, descending=False):
    key, boundaries = SortKey("x", descending), [(value,) for value in boundaries]
    cut = [SortTaskSpec.map(0, each, 0, boundaries, key)[:-1] for each in blocks]
    merged = [SortTaskSpec.reduce(key, *FORMAT, *parts)[0] for parts in zip(*cut)]
    return [value for block in merged if len(block) for value in block["x"]]


def expect(what, found, wanted):
    if found != wanted:
        print(f"{what} gives {found}, and not {wanted}.")
        sys.exit(10)


PARTS = [["high", "low", "mid", "mid", "mid"], ["high", "high", "high", "mid", "low"]]
ALL = PARTS[0] + PARTS[1]
for ordered, order in ((False, None), (True, LEVELS.index)):
    for down in (False, True):
        found = sort([frame(p, ordered) for p in PARTS], sorted(LEVELS, reverse=down), down)
        expect("A sort by categories", found, sorted(ALL, key=order, reverse=down))
assert sort([frame(ALL, False)], []) == sorted(ALL, key=LEVELS.index), "pandas' own order"

# An aggregation merges the partitions by value, whatever the order of the categories.
parts = BlockAccessor.for_block(frame(ALL, True)).sort_and_partition([("low",)], SortKey("x"))
expect("A `groupby`", [value for part in parts for value in part["x"]], sorted(ALL))

try:
    found = sort([frame(PARTS[0], True), pd.DataFrame({"x": PARTS[1]})], ["low"])
except ValueError as error:
    found = "same categories" in str(error)
expect("A sort of ordered categories and plain text", found, True)
