"""Join, as pandas, a block of large integers and one in which that column is float."""

import sys
import traceback

try:
    import pandas as pd
    import pyarrow as pa
    from ray.data._internal.pandas_block import PandasBlockBuilder
    from ray.data.block import BlockAccessor
    from ray.data.context import DataContext
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

LARGE = 2**53 + 1
DataContext.get_current().enable_tensor_extension_casting = False  # It may need pandas 2.


def frame(value, kind):
    return BlockAccessor.for_block(pa.table({"id": pa.array([value], kind)})).to_pandas()


def joined(value):
    builder = PandasBlockBuilder()
    builder.add_block(frame(LARGE, "int64"))
    builder.add_block(frame(value, "float64"))
    return [None if pd.isna(each) else each for each in builder.build()["id"].tolist()]


if not hasattr(frame(1, "int64")["id"].dtype, "pyarrow_dtype"):
    sys.exit(0)  # This Ray's frames have NumPy's types, which pandas joins as floats.
for value in (None, 2.0):
    try:
        values = joined(value)
    except pa.ArrowInvalid:
        traceback.print_exc()
        print(f"A block with the integer {LARGE} cannot be joined to one with the float {value}.")
        sys.exit(10)
    assert values == [LARGE, value], values
try:
    values = joined(0.5)
except pa.ArrowInvalid:
    sys.exit(0)
assert values == [LARGE, 0.5], values
