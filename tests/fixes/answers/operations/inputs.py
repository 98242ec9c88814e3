"""Small datasets. A source is named for its blocks' format and for what is missing from them.

full   nothing is missing
gaps   some values are missing
blank  as well, a block has nothing but missing values
empty  some values are missing, and a block has no rows
"""

import datetime
import functools

FULL = ("arrow-full", "pandas-full")
GAPS = ("arrow-gaps", "pandas-gaps")
BLANK = ("arrow-blank", "pandas-blank")
EMPTY = ("arrow-empty", "pandas-empty")


def row(n):
    return {
        "id": n,
        "team": "ba"[n % 2],
        "count": [3, 1, 4, 1, 5, 9][n],
        "score": [0.5, -1.25, 2.0, 8.5, 3.75, 0.25][n],
        "text": ["b a", "né", "a", "b a", "c c b", "d"][n],
        "time": datetime.datetime(2020, 1, 9 - n, n),
        "flag": n % 3 == 0,
    }


def blocks_of_rows(shape):
    missing = {"full": (), "gaps": (1, 4), "empty": (1, 4), "blank": (1, 3, 4, 5)}[shape]
    kept = ("id", "team")
    rows = [
        {k: None if n in missing and k not in kept else v for k, v in row(n).items()}
        for n in range(6)
    ]
    return [rows[:3], rows[3:]]


def frame(rows):
    """Types are those that pandas infers, except the unit of time, which differs by version."""
    import pandas as pd

    return pd.DataFrame(rows).astype({"time": "datetime64[ns]"})


@functools.lru_cache(maxsize=None)
def dataset(source, *columns):
    import pyarrow as pa
    import ray.data

    kind, shape = source.split("-")
    names = list(columns or row(0))
    if kind == "arrow":
        blocks = [pa.Table.from_pylist(rows).select(names) for rows in blocks_of_rows(shape)]
    else:
        blocks = [frame(rows)[names] for rows in blocks_of_rows(shape)]
    if shape == "empty":
        blocks.insert(1, blocks[0][:0])
    return getattr(ray.data, f"from_{kind}")(blocks)


def tensors(source):
    import numpy as np
    import pandas as pd
    import ray.data

    arrays = list(np.arange(24, dtype="float32").reshape(4, 2, 3))
    if source.endswith("ragged"):
        arrays = [np.full((n + 1, 2), n) for n in range(4)]
    rows = [{"id": n, "image": array} for n, array in enumerate(arrays)]
    if source.startswith("arrow"):
        return ray.data.from_items(rows, parallelism=2)
    return ray.data.from_pandas([pd.DataFrame(rows[:2]), pd.DataFrame(rows[2:])])


LISTS = {
    "ragged": [[1, 2], [3], [], [4, 5, 6]],
    "even": [[0.5, 1.5], [2.5, 3.5], [4.5, 5.5], [6.5, 7.5]],
    "text": [["a", "b"], ["c"], ["né", "e", "f"], ["g"]],
    "structs": [[{"a": 1}], [{"a": 2}, {"a": 3}], [{"a": 4}, {"a": 5}], [{"a": 6}]],
}


def lists(kind):
    import pyarrow as pa
    import ray.data

    return ray.data.from_arrow(pa.table({"id": range(4), "items": LISTS[kind]}))
