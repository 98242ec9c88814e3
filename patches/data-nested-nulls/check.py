"""Convert lists of None to a pandas that casts every column, as those before 3.1 do."""

import sys

try:
    import pandas as pd
    import pyarrow as pa
    from ray.data.block import BlockAccessor
    from ray.data.context import DataContext
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def cast_always(dtype, array):
    return pd.arrays.ArrowExtensionArray(array.cast(dtype.pyarrow_dtype))


if hasattr(pd, "ArrowDtype"):
    pd.ArrowDtype.__from_arrow__ = cast_always
DataContext.get_current().enable_tensor_extension_casting = False  # It may need pandas 2.
LISTS = [[None, None], [None]]
table = pa.table({"plain": LISTS, "inner": [{"items": each} for each in LISTS]})
frame = BlockAccessor.for_block(table).to_pandas()
try:
    lists = frame["plain"].tolist() + [row["items"] for row in frame["inner"].tolist()]
except IndexError:
    lists = []  # Some versions of PyArrow notice the damage.
if [len(each) for each in lists] != [2, 1, 2, 1]:
    print("With pandas before 3.1, lists of missing values lose some of them.")
    sys.exit(10)
