"""Ray Data jobs that a fix once spoiled.

python data_jobs.py FILE NAME...
"""

import json
import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import ray.data
from ray.data._internal.pandas_block import PandasBlockBuilder
from ray.data.block import BlockAccessor
from ray.data.preprocessors import CountVectorizer, Normalizer, SimpleImputer, Tokenizer

KEYS = list("abcdefgh")


def connect():
    if ray.is_initialized():
        return
    ray.init(address="auto", log_to_driver=False)
    logging.disable(logging.ERROR)
    ray.data.DataContext.get_current().max_hash_shuffle_aggregators = 1


def written(data, **options):
    """The files' schemas and rows, as read without Ray."""
    folder = Path(tempfile.mkdtemp())
    data.write_parquet(str(folder), **options)
    tables = [pq.ParquetFile(path).read() for path in sorted(folder.iterdir())]
    return [[str(table.schema.types), table.to_pylist()] for table in tables]


def list_columns():
    connect()
    lists = {"ids": [[1, 2], [3]], "tags": [["a", "b"], ["c"]], "records": [[{"a": 1}], []]}
    data = ray.data.from_arrow(pa.table(lists))
    return written(data.map_batches(lambda frame: frame, batch_format="pandas"))


def sorts_with_polars():
    def use_polars():
        ray.data.DataContext.get_current().use_polars = True

    # A sort's tasks do not get the driver's context, unless their worker has run another step.
    ray.init(address="auto", runtime_env={"worker_process_setup_hook": use_polars})
    use_polars()
    blocks = [pa.table({"x": each}) for each in ([4, None, 1], [3, None, 2], [6, 5, None])]
    sorts = (ray.data.from_arrow(each).sort("x") for each in (blocks[0], blocks))
    return [[row["x"] for row in each.take_all()] for each in sorts]


def text_of_a_frame():
    connect()
    return written(ray.data.from_pandas(pd.DataFrame({"k": ["a"]})))


def text_in_a_file():
    folder = tempfile.mkdtemp()
    pd.DataFrame({"k": KEYS, "x": range(8)}).to_parquet(f"{folder}/a.parquet")
    return ray.data.read_parquet(folder, parallelism=1)


def joined_keys(left):
    """There are two partitions, since Arrow's two types of text hash differently."""
    right = ray.data.from_pandas(pd.DataFrame({"k": KEYS, "y": range(8)}))
    return sorted(row["k"] for row in left.join(right, "inner", 2, on=("k",)).take_all())


def join_file_with_frame():
    connect()
    return joined_keys(text_in_a_file())


def join_table_with_frame():
    connect()
    return joined_keys(ray.data.from_arrow(pa.table({"k": KEYS, "x": range(8)})))


def count_after_an_empty_frame():
    """The first block that a shuffle by hash gets then has no columns."""
    connect()
    frame = pd.DataFrame({"k": KEYS[:2]})
    counts = ray.data.from_pandas([frame[:0], frame]).groupby("k", num_partitions=2).count()
    return sorted(row["k"] for row in counts.take_all())


def union_of_file_and_frame():
    connect()
    frame = ray.data.from_pandas(pd.DataFrame({"k": ["z"], "x": [8]}))
    both = text_in_a_file().union(frame.map_batches(lambda table: table, batch_format="pyarrow"))
    both = both.materialize()
    (batch,) = both.iter_batches(batch_size=100)
    is_bundled = "min_rows_per_file" in ray.data.Dataset.write_parquet.__code__.co_varnames
    files = written(both, **({"min_rows_per_file": 100} if is_bundled else {}))
    return [both.schema().names, sorted(batch["k"]), sum(len(rows) for _, rows in files)]


def count_words():
    connect()
    data = ray.data.from_items([{"t": "a b a"}], parallelism=1)
    return CountVectorizer(["t"]).fit(data).stats_["token_counts(t)"]


def join_frames(frames):
    builder = PandasBlockBuilder()
    for frame in frames:
        builder.add_block(frame)
    return builder


def join_labelled_frames():
    labels = pd.MultiIndex.from_tuples([("a", 1, 1), ("b", 2, 2)])
    frames = [
        pd.DataFrame({"x": [0.5, 1.5]}, index=labels),
        pd.DataFrame({"x": [None, None]}, index=labels.droplevel()),
    ]
    return join_frames(frames).build()["x"].dropna().tolist()


def other_types():
    """Columns that the code for pandas 3's text must leave alone."""
    frame = pd.DataFrame({"t": pd.Categorical(["a b"]), "n": pd.Series([1], dtype=object)})
    frame = Tokenizer(["t"], str.upper)._transform_pandas(frame)
    frame = SimpleImputer(["n"], "constant", fill_value=2)._transform_pandas(frame)
    return [str(frame.dtypes.tolist()), frame.to_dict("list")]


def calls(function):
    """A measure of work that does not depend on the machine."""
    function()
    events = []
    sys.setprofile(lambda _, event, __: events.append(event))
    function()
    sys.setprofile(None)
    return events.count("call") + events.count("c_call")


def work():
    numbers = pd.DataFrame(np.ones((4, 100))).rename(columns=str)
    text = BlockAccessor.for_block(pd.DataFrame({str(n): ["a", "b"] for n in range(100)}))
    group = BlockAccessor.for_block(pd.DataFrame({"k": ["a"], "t": ["b"], "x": [0.5]}))
    frames = [pd.DataFrame({"x": [value], "t": ["a"]}) for value in [*[0.5] * 200, 1]]
    return {
        "Normalizer": calls(lambda: Normalizer(list(numbers))._transform_pandas(numbers.copy())),
        "joining frames": calls(join_frames(frames).build),
        "text to NumPy": calls(text.to_numpy),
        "a group to NumPy": calls(lambda: BlockAccessor.for_block(group.slice(0, 1)).to_numpy()),
        "a group to Arrow": calls(lambda: BlockAccessor.for_block(group.slice(0, 1)).to_arrow()),
    }


def outcome(name):
    try:
        return globals()[name]()
    except Exception as error:
        return f"{type(error).__name__}: {str(error).strip()[-300:]}"


if __name__ == "__main__":
    path, *names = sys.argv[1:]
    Path(path).write_text(json.dumps({name: outcome(name) for name in names}))
