"""Sort blocks that have a null, with a stand-in for Polars."""

import sys
from types import SimpleNamespace
from unittest import mock

try:
    import pyarrow as pa
    import ray
    from ray.data import DataContext
    from ray.data._internal.arrow_ops import transform_polars
    from ray.data._internal.planner.exchange.sort_task_spec import SortKey
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


class Frame:
    """Like a frame of Polars, it sorts nulls first unless it is asked not to."""

    def __init__(self, table):
        self.table = table

    def sort(self, by, *, descending=False, nulls_last=False):
        values = self.table[by[0]].to_pylist()
        known = sorted((each for each in values if each is not None), reverse=descending[0])
        nulls = [None] * (len(values) - len(known))
        return Frame(pa.table({by[0]: known + nulls if nulls_last else nulls + known}))

    def to_arrow(self):
        return self.table


sys.modules["polars"] = transform_polars.pl = SimpleNamespace(
    __version__="1.0.0",
    from_arrow=Frame,
    concat=lambda frames: Frame(pa.concat_tables(each.table for each in frames)),
)
DataContext.get_current().use_polars = True
# A block records its node, and there is no cluster.
ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()


def sort(columns, boundaries):
    """As Ray's tasks do it: each block is sorted and cut, and the matching parts are merged."""
    blocks = [BlockAccessor.for_block(pa.table({"x": each})) for each in columns]
    cut = [block.sort_and_partition(boundaries, SortKey("x")) for block in blocks]
    merged = [blocks[0].merge_sorted_blocks(list(parts), SortKey("x"))[0] for parts in zip(*cut)]
    return [row["x"] for block in merged for row in block.to_pylist()]


try:
    whole = sort([[2, None, 1]], [])
except TypeError as error:
    if "reverse" not in str(error):
        raise
    print("This Ray cannot sort with a current Polars.")
    sys.exit(20)
assert whole in ([None, 1, 2], [1, 2, None]), whole

for columns in ([[4, None, 1], [3, None, 2]], [[4, None, 1, 3, None, 2]]):
    got = sort(columns, [(2,)])
    if got != [1, 2, 3, 4, None, None]:
        print(f"Polars and Ray disagree on where nulls go, so {columns} is sorted as {got}.")
        sys.exit(10)
