"""Make a block of a dict of pandas columns, in which a large integer stands beside a null."""

import sys

try:
    import pandas as pd
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

WANTED = [2**53 + 1, None]
for dtype in ("Int64", "UInt64", "int64[pyarrow]"):
    array = pd.array(WANTED, dtype=dtype)
    for column in (array, pd.Series(array)):
        block = BlockAccessor.batch_to_block({"x": column, "id": [0, 1]})
        table = BlockAccessor.for_block(block).to_arrow()
        found = [None if pd.isna(value) else value for value in table["x"].to_pylist()]
        if found != WANTED:
            print(f"The {dtype} values {WANTED} become {found}.")
            sys.exit(10)
        assert table["id"].to_pylist() == [0, 1]
