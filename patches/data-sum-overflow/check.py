"""Aggregate times in nanoseconds, whose sum is past 2**63, in one block and in several."""

import sys
import warnings

try:
    import pandas as pd
    import pyarrow as pa
    from ray.data import aggregate
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(aggregate, "Sum"):
    from ray.data._internal import aggregate

warnings.simplefilter("ignore")


def aggregated(kind, blocks):
    function = kind("x")
    parts = [function.accumulate_block(function.init(None), block) for block in blocks]
    found = function.init(None)
    for part in parts:
        found = function.merge(found, part)
    return function.finalize(found)


COLUMNS = [
    [1_700_000_000 * 10**9] * 8,
    [1, -(2**62), -(2**62), -(2**61)],
    [0, 2**62] * 4,  # it wraps around to 0
    [3, 4],
]
for values in COLUMNS:
    for make in (pa.table, pd.DataFrame):
        for size in (8, 1):
            blocks = [make({"x": values[at : at + size]}) for at in range(0, len(values), size)]
            found = [float(aggregated(kind, blocks)) for kind in (aggregate.Sum, aggregate.Mean)]
            if found != [float(sum(values)), sum(values) / len(values)]:
                print(f"The sum and the mean of {values} are {found}, in {len(blocks)} blocks.")
                sys.exit(10)
