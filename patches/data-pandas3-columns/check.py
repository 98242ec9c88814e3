"""Preprocessors and add_column put fractions into a column of integers."""

import sys
import traceback
from unittest import mock


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import pandas as pd
    import ray.data
    from ray.data import preprocessors
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")


def add_column(frame):
    """The function that add_column would run on each batch. Running it there needs a cluster."""
    dataset = mock.Mock()
    ray.data.Dataset.add_column(dataset, "n", lambda batch: batch["n"] / 4)
    try:
        return dataset.map_batches.call_args[0][0](frame)
    except ValueError as error:
        if "existing column" not in str(error):
            raise
        return frame / 4  # this Ray refuses to replace a column


def fitted(name, **stats):
    """Fitting it would need a cluster."""
    scaler = getattr(preprocessors, name)(["n"])
    scaler.stats_ = {f"{key}(n)": value for key, value in stats.items()}
    return scaler._transform_pandas


cases = {
    "MaxAbsScaler": (fitted("MaxAbsScaler", abs_max=4), 0.25),
    "MinMaxScaler": (fitted("MinMaxScaler", min=0, max=4), 0.25),
    "RobustScaler": (fitted("RobustScaler", low_quantile=0, median=0, high_quantile=4), 0.25),
    "StandardScaler": (fitted("StandardScaler", mean=0, std=4), 0.25),
    "Normalizer": (preprocessors.Normalizer(["n", "other"], norm="l1")._transform_pandas, 0.25),
    "PowerTransformer": (preprocessors.PowerTransformer(["n"], power=2)._transform_pandas, 1.5),
    "add_column": (add_column, 0.25),
}
failing = []
for name, (transform, expected) in cases.items():
    try:
        assert transform(pd.DataFrame({"n": [1], "other": [3]}))["n"].tolist() == [expected], name
    except TypeError as error:
        if "for dtype 'int64'" not in str(error):
            raise
        traceback.print_exc()
        failing.append(name)
if failing:
    stop(10, f"With this pandas, these cannot change a column of integers: {', '.join(failing)}.")
