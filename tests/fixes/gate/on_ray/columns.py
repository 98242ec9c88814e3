"""A generated column as Python values, as a pandas series and as an Arrow array."""

import datetime
import decimal
import math
import numbers
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

ZONE = datetime.timezone(datetime.timedelta(hours=2))
STRUCT = pa.struct([("n", pa.int64()), ("t", pa.string())])
ARROW_TYPES = {
    "int": pa.int64(),
    "large int": pa.int64(),
    "float": pa.float64(),
    "int or float": None,  # each block gets the type of its own values
    "bool": pa.bool_(),
    "text": pa.string(),
    "bytes": pa.binary(),
    "category": pa.dictionary(pa.int32(), pa.string()),
    "time": pa.timestamp("us"),
    "zoned time": pa.timestamp("us", "+02:00"),
    "date": pa.date32(),
    "decimal": pa.decimal128(5, 2),
    "pair": pa.list_(pa.int64()),
    "list of ints": pa.list_(pa.int64()),
    "list of texts": pa.list_(pa.string()),
    "list of lists": pa.list_(pa.list_(pa.float64())),
    "list of structs": pa.list_(STRUCT),
    "struct": STRUCT,
    "tensor": pa.list_(pa.list_(pa.float64())),
    "ragged tensor": pa.list_(pa.list_(pa.float64())),
}
DECODERS = {
    "bytes": str.encode,
    "time": lambda seconds: datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds),
    "zoned time": lambda seconds: datetime.datetime.fromtimestamp(seconds, ZONE),
    "date": lambda seconds: datetime.date(1970, 1, 1) + datetime.timedelta(seconds=seconds),
    "decimal": lambda number: decimal.Decimal(number) / 4,
    "tensor": np.array,
    "ragged tensor": np.array,
}


def decoded(kind, values):
    decode = DECODERS.get(kind, lambda value: value)
    return [None if value is None else decode(value) for value in values]


def series(kind, values):
    if kind in ("int", "large int"):
        return pd.Series(values, dtype="Int64" if None in values else "int64")
    if kind in ("float", "category"):
        return pd.Series(values, dtype=kind)
    if kind in ("time", "zoned time"):
        return array(kind, values).to_pandas()
    if kind == "int or float":
        return pd.Series(values, dtype=None if values else int)
    if kind == "bool" and None not in values:
        return pd.Series(values, dtype=bool)
    objects = np.empty(len(values), object)
    for at, value in enumerate(values):
        objects[at] = value
    return pd.Series(objects)


def array(kind, values):
    plain = [value.tolist() if isinstance(value, np.ndarray) else value for value in values]
    return pa.array(plain, ARROW_TYPES[kind])


def meaning(value):
    """What a value stands for, whichever type holds it."""
    if isinstance(value, Mapping):
        return {str(key): meaning(each) for key, each in value.items()}
    if isinstance(value, np.ndarray) or type(value).__name__ == "TensorArrayElement":
        values = np.asarray(value)
        return [meaning(each) for each in values] if values.ndim else meaning(values[()])
    if isinstance(value, (list, tuple)):
        return [meaning(each) for each in value]
    if pd.isna(value):
        return None
    if isinstance(value, (datetime.date, np.datetime64)):
        return f"<time {pd.Timestamp(value).value}>"
    if isinstance(value, (numbers.Real, decimal.Decimal, np.bool_)):
        return int(value) if math.isfinite(value) and value == int(value) else float(f"{value:.9g}")
    return value if isinstance(value, str) else repr(value)
