"""Add a column to a pandas block whose rows were filtered and sorted."""

import inspect
import sys
from unittest import mock

try:
    import pandas as pd
    from ray.data import Dataset
    from ray.data._internal.batcher import Batcher
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def added(function):
    dataset = mock.Mock()
    Dataset.add_column(dataset, "y", function)
    (step,), _ = dataset.map_batches.call_args
    whole = inspect.signature(Dataset.map_batches).parameters["batch_size"].default is None
    batcher = Batcher(None if whole else 1024, ensure_copy=not whole)
    batcher.add(pd.DataFrame({"x": [1, 2, 3]}, index=[5, 1, 0]))
    batcher.done_adding()
    return step(batcher.next_batch())["y"].tolist()


for function in lambda df: pd.Series(df["x"].to_numpy() * 2), lambda df: df["x"] * 2:
    if added(function) != [2, 4, 6]:
        print(f"A new column with twice 1, 2 and 3 holds {added(function)}.")
        sys.exit(10)
