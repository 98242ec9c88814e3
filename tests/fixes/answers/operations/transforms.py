"""Making, changing and consuming datasets."""

import datetime
import decimal

from .inputs import BLANK, EMPTY, FULL, GAPS, blocks_of_rows, dataset, frame, tensors
from .registry import need, operation
from .views import attempt, contents, one_batch


def every_view(data):
    data = data.materialize()
    return {
        "rows": attempt(data.take_all),
        **{kind: attempt(one_batch, data, kind) for kind in ("numpy", "pandas", "pyarrow")},
        "to_pandas": attempt(data.to_pandas),
        "schema": attempt(lambda: dict(zip(data.schema().names, map(str, data.schema().types)))),
    }


@operation(*EMPTY, *BLANK, quick=True)
def consume(source):
    return every_view(dataset(source))


@operation("arrow-fixed", "pandas-fixed", "arrow-ragged", "pandas-ragged", quick=True)
def consume_tensors(source):
    return every_view(tensors(source))


@operation("arrow-fixed", "pandas-fixed", "pandas-ragged", quick=["pandas-fixed"])
def change_tensors(source):
    def brighten(batch):
        return batch.assign(image=[image + 1 for image in batch["image"]])

    data = tensors(source).map_batches(brighten, batch_format="pandas", batch_size=3)
    return contents(data.sort("id", descending=True))


@operation(quick=True)
def from_range_and_arrays():
    import numpy as np
    import ray.data

    return [
        ray.data.range(3, parallelism=1).map(lambda r: {"x": np.full(r["id"] + 1, 2)}).take_all(),
        ray.data.range_tensor(2, shape=(2, 2), parallelism=1).to_pandas(),
        ray.data.from_numpy(np.eye(2, dtype="bool")).take_all(),
        ray.data.from_numpy(np.array([["a", "bc"], ["d", ""]])).take_all(),
    ]


def rarer_values():
    return {
        "day": [datetime.date(2020, 1, 2), None],
        "time": [datetime.datetime(2020, 1, 2, 3, 4, 5, 6), None],
        "wait": [datetime.timedelta(seconds=90), None],
        "money": [decimal.Decimal("1.50"), None],
        "bytes": [b"\x00a", None],
        "words": [["a", None], []],
        "record": [{"a": "x"}, {"a": None}],
    }


@operation("items", "pandas")
def rarer_types(source):
    import pandas as pd
    import ray.data

    columns = rarer_values()
    if source == "items":
        rows = [dict(zip(columns, values)) for values in zip(*columns.values())]
        return every_view(ray.data.from_items(rows, parallelism=1))
    for dtype in ("category", "string", "object"):
        columns[dtype] = pd.Series(["a", None], dtype=dtype)
    columns["nullable"] = pd.Series([1, None], dtype="Int64")
    columns["zoned"] = pd.to_datetime(columns["time"], utc=True)
    return every_view(ray.data.from_pandas(pd.DataFrame(columns)))


@operation()
def from_pandas_split():
    import inspect

    import ray.data

    frames = [frame(rows) for rows in blocks_of_rows("blank")]
    splits = "override_num_blocks" in inspect.signature(ray.data.from_pandas).parameters
    options = {"override_num_blocks": 4} if splits else {}
    return contents(ray.data.from_pandas(frames, **options))


@operation(*EMPTY, "pandas-blank", quick=["pandas-blank"])
def map_rows(source):
    data = dataset(source, "id", "count", "text").filter(lambda row: row["id"] != 2)
    data = data.map(lambda row: {**row, "lacks": row["text"] is None})
    return contents(data.flat_map(lambda row: [row] * (1 + row["id"] % 2)))


@operation(*GAPS, "pandas-blank", quick=["pandas-blank"])
def map_numpy_batches(source):
    def increment(batch):
        batch["score"] = batch["id"] / 2
        if source.startswith("pandas"):  # Arrow's arrays were never writable
            batch["id"] += 1
        return batch

    return contents(dataset(source).map_batches(increment, batch_size=4, zero_copy_batch=False))


@operation("arrow-gaps", *BLANK, quick=["arrow-blank"])
def map_pandas_batches(source):
    def change(batch):
        batch.loc[batch["id"] == 0, "score"] = 7.0
        return batch.assign(team=batch["team"].str.upper())

    options = {"batch_format": "pandas", "batch_size": 3, "zero_copy_batch": False}
    return contents(dataset(source).map_batches(change, **options))


@operation("arrow-gaps", quick=True)
def return_series(source):
    def columns(batch):
        return {"text": batch["text"], "count": batch["count"]}

    return contents(dataset(source).map_batches(columns, batch_format="pandas"))


@operation("pandas-empty", "pandas-blank")
def map_arrow_batches(source):
    return contents(dataset(source).map_batches(lambda table: table, batch_format="pyarrow"))


@operation("pandas-gaps", quick=True)
def replace_text_in_arrow(source):
    def encode(table):
        return table.set_column(1, "text", table["id"])

    return dataset(source, "id", "text").map_batches(encode, batch_format="pyarrow").to_pandas()


@operation(*GAPS, quick=["arrow-gaps"])
def change_columns(source):
    data = dataset(source).add_column("label", lambda batch: batch["team"] + "!")
    data = data.add_column("twice", lambda batch: batch["count"] * 2).drop_columns(["flag"])
    return contents(data.select_columns(["text", "label", "twice", "time"]).limit(5))


@operation("arrow-full", quick=True)
def replace_columns(source):
    data = dataset(source).add_column("count", lambda batch: batch["count"] / 2)
    data = data.add_column("id", lambda batch: batch["id"] * 2.0)
    return contents(data.add_column("text", lambda batch: batch["text"].str.len()))


@operation("pandas-gaps")
def rename_columns(source):
    return contents(need(dataset(source), "rename_columns")({"text": "words"}))


@operation(*GAPS)
def expressions(source):
    import ray.data

    need(ray.data.Dataset, "with_column")
    from ray.data.expressions import col

    data = dataset(source, "id", "count", "text").with_column("more", col("count") + col("id"))
    return {
        "sum": attempt(data.take_all),
        "lacks": attempt(lambda: data.with_column("lacks", col("text").is_null()).take_all()),
        "other": attempt(lambda: data.with_column("other", col("text") != "a").take_all()),
        "filter": attempt(lambda: data.filter(expr=col("text") == "a").take_all()),
    }


@operation(*FULL, quick=True)
def sort(source):
    data = dataset(source, "id", "text", "time")
    return {
        "text": attempt(data.sort(["text", "id"]).take_all),
        "time": attempt(data.sort("time", descending=True).take_all),
    }


@operation(*GAPS)
def sort_by_missing(source):
    data = dataset(source, "score", "text")
    return {key: attempt(data.sort(key).take_all) for key in ("score", "text")}


@operation("pandas-blank", "pandas-empty", quick=["pandas-blank"])
def sort_beside_missing(source):
    return contents(dataset(source).sort("id", descending=True))


@operation(*BLANK, quick=["pandas-blank"])
def repartition(source):
    data = dataset(source)
    return {
        "split": attempt(data.repartition(1).take_all),
        "shuffle": attempt(data.repartition(2, shuffle=True).take_all),
    }


@operation("pandas-gaps")
def shuffle_and_split(source):
    data = dataset(source, "id", "text")
    shuffled = data.iter_batches(batch_size=9, local_shuffle_buffer_size=9, local_shuffle_seed=1)
    return {
        "global": sorted(data.random_shuffle(seed=1).take_all(), key=lambda row: row["id"]),
        "local": [sorted(zip(batch["id"], batch["text"])) for batch in shuffled],
        "split": [part.take_all() for part in data.split_at_indices([2])],
    }


@operation(*GAPS)
def zip_columns(source):
    return contents(dataset(source, "id", "text").zip(dataset(source, "text", "time")))


@operation("pandas-gaps", "pandas-blank", quick=["pandas-gaps"])
def pandas_text_meets_arrow_text(source):
    data = dataset(source, "id", "text").map_batches(lambda table: table, batch_format="pyarrow")
    return one_batch(data.materialize().union(dataset("arrow-gaps", "id", "text")), "pyarrow")


@operation()
def union_of_both_formats():
    return contents(dataset("pandas-gaps", "text").union(dataset("arrow-gaps", "text")))


@operation(*EMPTY)
def to_references(source):
    import ray

    data = dataset(source, "count", "text")
    return {
        kind: attempt(lambda kind=kind: ray.get(getattr(data, f"to_{kind}_refs")()))
        for kind in ("numpy", "arrow", "pandas")
    }


@operation()
def join():
    import ray.data

    need(ray.data.Dataset, "join")
    left, right = dataset("pandas-full", "id", "text"), dataset("arrow-full", "text", "score")
    rows = left.join(right, "inner", num_partitions=2, on=("text",)).take_all()
    return sorted(rows, key=lambda row: (row["id"], row["score"]))
