"""Build an Arrow block from rows that have pandas' marks for a missing value, as `map` does."""

import sys
import traceback
from contextlib import suppress
from unittest import mock

try:
    import pandas as pd
    import pyarrow as pa
    from ray.data._internal.arrow_block import ArrowBlockBuilder
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

NAN, NOON = float("nan"), pd.Timestamp(2000, 1, 1, 12)
for value, missing in (("a", NAN), (NOON, pd.NaT), (1, pd.NA), (2**53 + 1, NAN)):
    builder = ArrowBlockBuilder()
    builder._uncompacted_size = mock.Mock(size_bytes=int)  # measuring a row needs a cluster
    builder.add({"x": value})
    builder.add({"x": missing})
    try:
        column = builder.build()["x"]
    except Exception:  # each release has an error of its own for this
        traceback.print_exc()
        print(f"A column of {value!r} and {missing!r} cannot be built.")
        sys.exit(10)
    if isinstance(column.type, pa.BaseExtensionType):
        print(f"A column of {value!r} and {missing!r} is stored as pickles.")
        sys.exit(10)
    if column.to_pylist() != [value, None]:
        print(f"A column of {value!r} and {missing!r} becomes {column.to_pylist()}.")
        sys.exit(10)

# A release that cannot pickle a column keeps such rows in a pandas block.
builder = ArrowBlockBuilder()
builder._uncompacted_size = mock.Mock(size_bytes=int)
builder.add({"x": pd.NA})
builder.add({"x": 1})
with suppress(Exception):
    if isinstance(builder.build()["x"].type, pa.BaseExtensionType):
        print("A column that starts with a missing value is stored as pickles.")
        sys.exit(10)
