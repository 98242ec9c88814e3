"""Turn what Ray gives into JSON that keeps every distinction that a user could meet."""

import datetime
import numbers
import re
from collections.abc import Mapping


def failure(error):
    lines = re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip().splitlines() or [""]
    causes = [line for line in lines if re.match(r"[\w.]+(Error|Invalid): ", line)]
    return {"error": (causes[-1] if causes else f"{type(error).__name__}: {lines[-1]}")[:300]}


def attempt(function, *arguments, **options):
    """One part of an answer, so that a part which Ray never could give hides no other."""
    try:
        return plain(function(*arguments, **options))
    except Exception as error:
        return failure(error)


def one_batch(dataset, batch_format="numpy"):
    return list(dataset.iter_batches(batch_size=100, batch_format=batch_format, prefetch_batches=0))


def contents(dataset):
    """Its rows, and the same as a NumPy batch, which joins the blocks and shows their types."""
    dataset = dataset.materialize()
    return {"rows": attempt(dataset.take_all), "batch": attempt(one_batch, dataset)}


def plain(value):
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    if isinstance(value, pd.DataFrame):
        columns = [
            [name, {"pandas": str(column.dtype), "values": plain(list(column))}]
            for name, column in value.items()
        ]
        return {"columns": columns, "index": plain(list(value.index))}
    if isinstance(value, pa.Table):
        return [
            [name, {"arrow": str(column.type), "values": attempt(column.to_pylist)}]
            for name, column in zip(value.column_names, value.columns)
        ]
    if isinstance(value, np.ndarray) or type(value).__name__ == "TensorArrayElement":
        array = np.asarray(value)
        return {
            "numpy": str(array.dtype),
            "values": plain(list(array) if array.ndim else array[()]),
        }
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    return scalar(value)


def scalar(value):
    import numpy as np
    import pandas as pd

    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if isinstance(value, (datetime.datetime, np.datetime64)):
        return f"<time {pd.Timestamp(value).isoformat()}>"
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return f"<duration {pd.Timedelta(value)}>"
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        # The last digits depend on the order of a sum, and on the processor's instructions.
        return f"<float {float(value):.{6 if isinstance(value, np.float32) else 11}g}>"
    return f"<{type(value).__name__} {value}>"
