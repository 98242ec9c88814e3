"""Find where each group ends, as `map_groups` does, if keys are missing or are categories."""

import sys
from unittest import mock

try:
    import numpy as np
    import pandas as pd
    from ray.data import grouped_data
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(grouped_data, "_MultiColumnSortedKey"):
    print("This Ray does not search for the ends of groups.")
    sys.exit(20)

NAN = float("nan")
for columns in (([1, 1, 1, 2], [5, 5, NAN, 5]), ([1, 1, NAN, NAN], [5, 5, 5, 6])):
    keys = np.vectorize(grouped_data._MultiColumnSortedKey)(*map(np.array, columns))
    found = [at + int(np.searchsorted(keys[at:], keys[at], side="right")) for at in range(4)]
    if found != [2, 2, 3, 4]:
        print(f"The groups of the keys {list(zip(*columns))} end at {found}.")
        sys.exit(10)

NOON, LEVELS = pd.Timestamp("2000-01-01 12:00+02:00"), ["low", "mid", "high"]
for keys, sizes in (
    (pd.Series([NOON, NOON, pd.NaT, pd.NaT, pd.NaT]), [2, 3]),
    (pd.Categorical(["low", "mid", "mid", "high", "high", "high"], LEVELS), [1, 2, 3]),
):
    data = mock.Mock()
    grouped_data.GroupedData(data, "x").map_groups(lambda group: len(group), batch_format="pandas")
    (call,) = data.sort.return_value.method_calls
    # Some releases join what the function returns.
    with mock.patch.object(grouped_data, "DelegatingBlockBuilder", create=True) as builder:
        result = call.args[0](pd.DataFrame({"x": keys}))
        found = [each.args[0] for each in builder().add_batch.call_args_list] or list(result)
    if found != sizes:
        print(f"The groups of the keys {list(keys)} have {found} rows.")
        sys.exit(10)
