"""Build a block of rows whose later times have more detail than the first."""

import datetime
import sys

try:
    import pandas as pd
    from ray.data._internal.arrow_block import ArrowBlockBuilder
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

DAY = datetime.date(2020, 1, 1)
COLUMNS = [
    [DAY, datetime.datetime(2020, 1, 1, 5)],
    [pd.Timestamp(1_700_000_000 * 10**9 + each) for each in (0, 1)],
    [DAY, DAY],
]

for values in COLUMNS:
    found = ArrowBlockBuilder._table_from_pydict({"x": list(values)})["x"].to_pylist()
    is_same = list(map(pd.Timestamp, found)) == list(map(pd.Timestamp, values))
    has_time = [isinstance(each[-1], datetime.datetime) for each in (found, values)]
    if not is_same or has_time[0] != has_time[1]:
        print(f"The rows {values} become {found}.")
        sys.exit(10)
