"""Sort blocks that have a null, with a stand-in for Polars."""

import sys
from types import SimpleNamespace
from unittest import mock

try:
    import pyarrow as pa
    from ray.data._internal.arrow_ops import transform_polars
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
key = mock.Mock(get_columns=lambda: ["x"], get_descending=lambda: [False])
block = pa.table({"x": [2, None, 1]})
for sort, data in (transform_polars.sort, block), (transform_polars.concat_and_sort, [block]):
    try:
        got = sort(data, key)["x"].to_pylist()
    except TypeError as error:
        if "reverse" not in str(error):
            raise
        print("This Ray cannot sort with a current Polars.")
        sys.exit(20)
    if got != [1, 2, None]:
        print(f"Polars sorts a block as {got}, but Ray cuts it as if its nulls were last.")
        sys.exit(10)
