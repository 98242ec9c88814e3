"""Readers and writers that need no service. What is written is also read without Ray."""

import sqlite3
import tarfile
import tempfile
from functools import partial
from pathlib import Path

from .inputs import BLANK, EMPTY, GAPS, LISTS, blocks_of_rows, dataset, lists, tensors
from .registry import need, operation
from .views import attempt, contents


def new_folder():
    return Path(tempfile.mkdtemp())  # the sandbox removes it


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def round_trip(data, kind, look, **options):
    import ray.data

    folder = new_folder()
    need(data, f"write_{kind}")(str(folder), **options)
    read = getattr(ray.data, f"read_{kind}")
    return {
        "files": [attempt(look, path) for path in files_in(folder)],
        "read": attempt(lambda: read(str(folder), parallelism=1).take_all()),
    }


def parquet_table(path):
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(path).read()


def written_as_parquet(data, **options):
    """Without Ray's reader, for which the latest releases start an actor at each call."""
    folder = new_folder()
    data.write_parquet(str(folder), **options)
    return [
        [str(path.parent.relative_to(folder)), parquet_table(path)] for path in files_in(folder)
    ]


@operation("arrow-empty", *BLANK, quick=["arrow-empty", "pandas-blank"])
def parquet(source):
    return round_trip(dataset(source), "parquet", parquet_table)


@operation("numpy", "pandas", quick=True)
def parquet_after_batches(batch_format):
    data = dataset("pandas-blank", "id", "text").repartition(1)
    data = data.map_batches(lambda batch: batch, batch_format=batch_format)
    return written_as_parquet(data)


@operation(*LISTS, quick=["ragged", "text", "structs"])
def parquet_lists(kind):
    data = lists(kind).map_batches(lambda batch: batch, batch_format="pandas").materialize()
    return {"files": attempt(written_as_parquet, data), "rows": attempt(data.take_all)}


@operation("pandas-fixed", "arrow-ragged", quick=["pandas-fixed"])
def parquet_tensors(source):
    return round_trip(tensors(source), "parquet", lambda path: str(parquet_table(path).schema[1]))


@operation()
def struct_fields():
    import ray.data

    ((_, table),) = written_as_parquet(ray.data.from_items([{"record": {"b": 1, "a": 2}}]))
    return [field.name for field in table["record"].type]


@operation()
def parquet_categories():
    data = dataset("arrow-full", "id", "text").map_batches(
        lambda batch: batch.astype({"text": "category"}), batch_format="pandas"
    )
    return written_as_parquet(data)


@operation(quick=True)
def parquet_partitions():
    import pyarrow as pa
    import pyarrow.dataset
    import pyarrow.parquet
    import ray.data

    folder = new_folder()
    table = pa.Table.from_pylist([row for rows in blocks_of_rows("gaps") for row in rows])
    pyarrow.parquet.write_to_dataset(table, folder, partition_cols=["team"])
    read = partial(ray.data.read_parquet, str(folder), parallelism=1)
    return {
        "columns": attempt(lambda: read(columns=["id", "text", "team"]).take_all()),
        "filter": attempt(lambda: read(filter=pyarrow.dataset.field("id") > 3).take_all()),
    }


@operation("pandas-gaps")
def parquet_written_in_partitions(source):
    import inspect

    data = dataset(source, "id", "team", "text")
    if "partition_cols" not in inspect.signature(data.write_parquet).parameters:
        return "absent"
    return written_as_parquet(data, partition_cols=["team"])


@operation(*EMPTY, "pandas-blank", quick=["pandas-empty"])
def csv(source):
    return round_trip(dataset(source), "csv", Path.read_text)


@operation(*GAPS, "pandas-blank", quick=["arrow-gaps"])
def json(source):
    return round_trip(dataset(source), "json", Path.read_text)


@operation()
def json_lines():
    import ray.data

    path = new_folder() / "rows.jsonl"
    path.write_text('{"n": 1, "text": "a", "time": "2020-01-02"}\n{"n": null, "text": null}\n')
    return {
        "default": attempt(lambda: contents(ray.data.read_json(str(path)))),
        "lines": attempt(lambda: contents(ray.data.read_json(str(path), lines=True))),
    }


@operation("arrow-fixed", "pandas-fixed", quick=["arrow-fixed"])
def numpy(source):
    import numpy as np

    return round_trip(tensors(source), "numpy", np.load, column="image")


@operation()
def text_and_bytes():
    import ray.data

    folder = new_folder()
    (folder / "year=2020").mkdir()
    (folder / "year=2020" / "lines.txt").write_text("né\n\nb\n", "utf-8")
    options = {"partitioning": ray.data.datasource.Partitioning("hive"), "parallelism": 1}
    return {
        "text": attempt(lambda: ray.data.read_text(str(folder), **options).take_all()),
        "bytes": attempt(lambda: ray.data.read_binary_files(str(folder), **options).take_all()),
    }


@operation()
def images():
    import numpy as np
    import ray.data
    from PIL import Image

    data = ray.data.from_numpy(np.arange(24, dtype="uint8").reshape(2, 2, 2, 3))
    found = round_trip(data, "images", lambda path: np.asarray(Image.open(path)), column="data")
    if isinstance(found["read"], list):  # Ray reads images in several threads, in any order
        found["read"].sort(key=str)
    return found


@operation("pandas-full")
def webdataset(source):
    def members(path):
        with tarfile.open(path) as archive:
            return [[each.name, archive.extractfile(each).read()] for each in archive]

    def sample(batch):
        keys = batch["id"].astype(str)
        return batch.assign(__key__=keys, txt=batch["text"], cls=batch["id"]).iloc[:, 2:]

    import ray.data

    folder = new_folder()
    data = dataset(source, "id", "text").map_batches(sample, batch_format="pandas")
    data.repartition(1).write_webdataset(str(folder))
    rows = ray.data.read_webdataset(str(folder), parallelism=1).take_all()
    return {
        "files": [members(path) for path in files_in(folder)],
        "read": [{key: row[key] for key in sorted(row) if key != "__url__"} for row in rows],
    }


@operation("pandas-gaps")
def sql(source):
    import ray.data

    connect = partial(sqlite3.connect, str(new_folder() / "rows.db"))
    connect().execute("CREATE TABLE t(score, words)")
    dataset(source, "score", "text").repartition(1).write_sql("INSERT INTO t VALUES(?, ?)", connect)
    return {
        "stored": connect().execute("SELECT * FROM t").fetchall(),
        "read": ray.data.read_sql("SELECT * FROM t", connect, parallelism=1).take_all(),
    }


@operation()
def avro():
    import fastavro
    import ray.data

    read, path = need(ray.data, "read_avro"), new_folder() / "rows.avro"
    fields = [{"name": "id", "type": "long"}, {"name": "text", "type": ["null", "string"]}]
    with open(path, "wb") as stream:
        schema = {"type": "record", "name": "Row", "fields": fields}
        fastavro.writer(stream, schema, blocks_of_rows("gaps")[0])
    return read(str(path)).take_all()


@operation()
def orc():
    import pyarrow as pa
    import pyarrow.orc
    import ray.data

    read, path = need(ray.data, "read_orc"), new_folder() / "rows.orc"
    table = pa.Table.from_pylist(blocks_of_rows("gaps")[0]).drop_columns(["time"])
    pyarrow.orc.write_table(table, str(path))
    return read(str(path)).take_all()
