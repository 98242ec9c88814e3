"""Run generated pipelines on the local cluster, and add each answer to a file as a line of JSON.

python -m tests.fixes.gate.on_ray.pipelines PIPELINES ANSWERS NODES_RAY

An answer has `values`, `types`, and `is_right` where plain Python can tell; or else `error`.
"""

import collections
import json
import logging
import re
import signal
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import ray.data

from tests.fixes.answers.operations.preprocessors import make
from tests.fixes.answers.operations.views import failure
from tests.fixes.gate.on_ray import columns

SECONDS = 120


class Input:
    """The generated columns, with an `id` and a `key` for each row, in blocks."""

    def __init__(self, kinds, values, sizes, folder):
        self.kinds, self.values, self.folder = kinds, values, folder
        ends = np.cumsum(sizes).tolist()
        self.parts = [slice(end - size, end) for end, size in zip(ends, sizes)]
        self.rows = [dict(zip(values, row)) for row in zip(*values.values())]

    @classmethod
    def of(cls, pipeline, folder, first_id):
        ids = list(range(first_id, first_id + sum(pipeline["blocks"])))
        kinds, values = {"id": "int", "key": "text"}, {"id": ids}
        values["key"] = [("a b", "b", "b")[number % 3] for number in ids]
        for name, column in zip("xy", pipeline["columns"]):
            kinds[name], values[name] = column["kind"], columns.decoded(**column)
        return cls(kinds, values, pipeline["blocks"], folder)

    def blocks(self, convert):
        for part in self.parts:
            yield {
                name: convert(kind, self.values[name][part]) for name, kind in self.kinds.items()
            }

    def dataset(self, source):
        if source == "items":
            return ray.data.from_items(self.rows, parallelism=len(self.parts))
        if source == "pandas":
            return ray.data.from_pandas(list(map(pd.DataFrame, self.blocks(columns.series))))
        tables = list(map(pa.table, self.blocks(columns.array)))
        if source == "arrow":
            return ray.data.from_arrow(tables)
        folder = tempfile.mkdtemp(dir=self.folder)
        paths = [f"{folder}/{number}.parquet" for number in range(len(tables))]
        for table, path in zip(tables, paths):
            pq.write_table(table, path)
        return ray.data.read_parquet(paths)


# Each step gives the new dataset, and the rows that it should have, or None if those are not known.


def step_map(data, rows, _):
    return data.map(lambda row: row), rows


def step_map_batches(data, rows, _, batch_format, size):
    return data.map_batches(lambda batch: batch, batch_format=batch_format, batch_size=size), rows


def step_filter(data, rows, _, divisor):
    kept = [row for row in rows if row["id"] % divisor]
    return data.filter(lambda row: bool(row["id"] % divisor)), kept


def step_flat_map(data, rows, _):
    more = [row for row in rows for _ in range(1 + row["id"] % 2)]
    return data.flat_map(lambda row: [row] * (1 + int(row["id"]) % 2)), more


def step_add_column(data, rows, _):
    more = [{**row, "half": row["id"] / 2} for row in rows]
    return data.add_column("half", lambda frame: frame["id"] / 2), more


def step_repartition(data, rows, _, count):
    return data.repartition(count), rows


def step_materialize(data, rows, _):
    return data.materialize(), rows


def step_limit(data, rows, _, count):
    return data.limit(count), rows[:count]


def step_zip(data, rows, folder, source):
    other = Input({"place": "int"}, {"place": list(range(len(rows)))}, [len(rows)], folder)
    return data.zip(other.dataset(source)), [{**a, **b} for a, b in zip(rows, other.rows)]


def step_sort(data, rows, _, descending):
    ordered = sorted(rows, key=lambda row: row["id"], reverse=descending)
    return data.sort("id", descending=descending), ordered


def step_shuffle(data, rows, _):
    return data.random_shuffle(seed=1), rows


def step_map_groups(data, rows, _, batch_format):
    return data.groupby("key").map_groups(lambda group: group, batch_format=batch_format), rows


def step_count_groups(data, rows, _):
    counts = collections.Counter(row["key"] for row in rows)
    return data.groupby("key").count(), [{"key": key, "count()": n} for key, n in counts.items()]


def step_preprocess(data, rows, _, kind):
    if kind == "Concatenator":
        preprocessor = make(kind, columns=["id"], include=["id"])
    else:
        is_for_text = re.search("Vectorizer|Encoder|Tokenizer", kind)
        more = {"HashingVectorizer": [3], "PowerTransformer": [0.5]}.get(kind, [])
        preprocessor = make(kind, ["key" if is_for_text else "id"], *more)
    return preprocessor.fit_transform(data), None


UNORDERED = {"shuffle", "map_groups", "count_groups"}


def read_batch(batch):
    """Its rows, and the type of each column."""
    if isinstance(batch, pa.Table):
        return batch.to_pylist(), [f"{field.name}: {field.type}" for field in batch.schema]
    values = {name: list(column) for name, column in batch.items()}
    types = [f"{name}: {getattr(column, 'dtype', 'list')}" for name, column in batch.items()]
    return [dict(zip(values, row)) for row in zip(*values.values())], types


def consume(data, folder, sink, *arguments):
    """Gives the rows, and the types that they came in."""
    out = Path(folder, "out")
    if sink == "take_all":
        rows = data.take_all()
        return rows, [f"{name}: {type(row[name]).__name__}" for row in rows for name in row]
    if sink == "write_json":
        data.write_json(str(out))
        lines = (line for path in sorted(out.glob("*")) for line in path.read_text().splitlines())
        return list(map(json.loads, filter(None, lines))), []
    if sink == "write_parquet":
        data.write_parquet(str(out))
        batches = [pq.ParquetFile(path).read() for path in sorted(out.glob("*"))]
    elif sink == "to_pandas":
        batches = [data.to_pandas()]
    else:
        batch_format, size = arguments
        batches = data.iter_batches(batch_format=batch_format, batch_size=size, prefetch_batches=0)
    parts = list(map(read_batch, batches))
    return [row for rows, _ in parts for row in rows], [t for _, types in parts for t in types]


def answer(pipeline, folder):
    sources = enumerate(pipeline["sources"])
    inputs = [(Input.of(pipeline, folder, 100 * number), source) for number, source in sources]
    data, *others = (each.dataset(source) for each, source in inputs)
    data, rows = data.union(*others) if others else data, [r for e, _ in inputs for r in e.rows]
    for name, *arguments in pipeline["steps"]:
        data, rows = globals()[f"step_{name}"](data, rows, folder, *arguments)
    found, types = consume(data, folder, *pipeline["sink"])
    sink = pipeline["sink"][0]
    is_unordered = "write" in sink or UNORDERED & {name for name, *_ in pipeline["steps"]}

    def normal(rows):
        texts = [json.dumps(columns.meaning(row), sort_keys=True) for row in rows]
        return sorted(texts) if is_unordered else texts

    is_known = rows is not None and sink != "write_json"
    is_right = normal(found) == normal(rows) if is_known else None
    return {"values": normal(found), "types": sorted(set(types)), "is_right": is_right}


class HangError(BaseException):
    """Not an Exception, so that Ray does not catch it."""


def give_up(*_):
    raise HangError


def connect(nodes_ray):
    ray.init(address="auto", log_to_driver=False)
    assert ray.get(ray.remote(lambda: __import__("ray").__path__[0]).remote()) == nodes_ray
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    context.min_parallelism = context.read_op_min_num_blocks = 1
    if hasattr(ray.data.context, "ShuffleStrategy"):  # a shuffle by hash starts actors each time
        context.shuffle_strategy = ray.data.context.ShuffleStrategy.SORT_SHUFFLE_PULL_BASED


def main():
    pipelines, answers, nodes_ray = sys.argv[1:]
    connect(nodes_ray)
    signal.signal(signal.SIGALRM, give_up)
    for key, pipeline in json.loads(Path(pipelines).read_text()):
        signal.alarm(SECONDS)
        try:
            with tempfile.TemporaryDirectory() as folder:
                found = answer(pipeline, folder)
        except HangError:
            found = {"error": "It hung."}
        except Exception as error:
            found = failure(error)
        signal.alarm(0)
        with open(answers, "a") as stream:
            print(json.dumps([key, found]), file=stream)


if __name__ == "__main__":
    main()
