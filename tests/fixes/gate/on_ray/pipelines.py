"""Run generated pipelines on the local cluster, and add each answer to a file as a line of JSON.

python -m tests.fixes.gate.on_ray.pipelines PIPELINES ANSWERS NODES_RAY

An answer has `values`, `types`, and `is_right` where plain Python can tell; or else `error`.
A wrong one also has the values that were `wanted`.
"""

import inspect
import json
import logging
import os
import re
import signal
import statistics
import sys
import tempfile
import warnings
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import ray.data

from tests.fixes.answers.operations.aggregations import built_in
from tests.fixes.answers.operations.preprocessors import make
from tests.fixes.answers.operations.views import failure
from tests.fixes.gate.on_ray import columns

SECONDS = 60
HUNG = {"error": "It hung."}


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

    def block(self, convert, part):
        return {name: convert(kind, self.values[name][part]) for name, kind in self.kinds.items()}

    def blocks(self, make, convert, source):
        """A sliced block is a view into the whole table, so it has an offset, or labels."""
        if source.startswith("sliced"):
            whole = make(self.block(convert, slice(None)))
            return [whole[part] for part in self.parts]
        return [make(self.block(convert, part)) for part in self.parts]

    def dataset(self, source):
        if source == "items":
            return ray.data.from_items(self.rows, parallelism=len(self.parts))
        if "pandas" in source:
            return ray.data.from_pandas(self.blocks(pd.DataFrame, columns.series, source))
        tables = self.blocks(pa.table, columns.array, source)
        if "arrow" in source:
            return ray.data.from_arrow(tables)
        folder = tempfile.mkdtemp(dir=self.folder)
        paths = [f"{folder}/{number}.parquet" for number in range(len(tables))]
        # A file for each row keeps their order. PyArrow looks at no folder's name for a lone file.
        if source == "hive parquet" and "key" in self.kinds and len(self.rows) > 1:
            whole = pa.table(self.block(columns.array, slice(None)))
            tables = [whole[at : at + 1].drop(["key"]) for at in range(len(whole))]
            names = enumerate(map(quote, self.values["key"]))
            paths = [f"{folder}/{at}/key={name}/{at}.parquet" for at, name in names]
        for table, path in zip(tables, paths):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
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


def step_drop_columns(data, rows, _):
    more = data.add_column("spare", lambda frame: frame["id"])
    return more.drop_columns(["spare"]), rows


def step_select_columns(data, rows, _):
    kept = [{name: row[name] for name in ("id", "key", "x")} for row in rows]
    return data.select_columns(["id", "key", "x"]), kept


def step_rename_columns(data, rows, _):
    if not hasattr(data, "rename_columns"):
        return data, rows
    return data.rename_columns({"x": "z"}).rename_columns({"z": "x"}), rows


def step_reorder_columns(data, rows, _):
    return data.map(lambda row: dict(sorted(row.items(), reverse=bool(row["id"] % 2)))), rows


def step_leave_out_values(data, rows, _):
    def without(row):
        return {name: row[name] for name in row if name != "x" or row["id"] % 3}

    return data.map(without), [{"x": None, **without(row)} for row in rows]


def step_mix_formats(data, rows, _, size):
    def either(frame):
        return frame if frame["id"].iloc[0] % 2 else {name: frame[name].values for name in frame}

    return data.map_batches(either, batch_format="pandas", batch_size=size), rows


def step_measure_batches(data, rows, _, batch_format, size):
    def measure(batch):
        ids = np.asarray(batch["id"])
        return {"id": ids, "key": np.asarray(batch["key"]), "x": np.full(len(ids), len(ids) > size)}

    found = data.map_batches(measure, batch_format=batch_format, batch_size=size)
    return found, [{"id": row["id"], "key": row["key"], "x": False} for row in rows]


def step_filter_by_expression(data, rows, _):
    kept = [row for row in rows if row["key"] == "b"]
    if "expr" not in inspect.signature(data.filter).parameters:
        return data.filter(lambda row: row["key"] == "b"), kept
    return data.filter(expr="key == 'b'"), kept


def step_sort(data, rows, _, descending):
    ordered = sorted(rows, key=lambda row: row["id"], reverse=descending)
    return data.sort("id", descending=descending), ordered


def step_sort_by_value(data, rows, _, descending):
    """`answer` checks the order itself, since missing values may go to either end."""
    return data.sort("x", descending=descending), rows


def step_sort_by_two(data, rows, _, descending):
    ordered = sorted(rows, key=lambda row: (row["key"], row["id"]), reverse=descending)
    return data.sort(["key", "id"], descending=descending), ordered


def step_shuffled_repartition(data, rows, _, count):
    return data.repartition(count, shuffle=True), rows


def step_shuffle(data, rows, _):
    return data.random_shuffle(seed=1), rows


def grouped(data, rows, keys):
    """Ray's groups, and a list of rows for each."""
    groups = {}
    for row in rows:
        groups.setdefault(tuple(columns.meaning(row[key]) for key in keys), []).append(row)
    return data.groupby(keys if len(keys) > 1 else keys[0]), list(groups.values())


def step_map_groups(data, rows, _, batch_format, keys):
    def with_size(group):
        sizes = np.full(len(group["id"]), len(group["id"]))
        if batch_format == "pyarrow":
            return group.append_column("size", [sizes])
        return group.assign(size=sizes) if batch_format == "pandas" else {**group, "size": sizes}

    found, groups = grouped(data, rows, keys)
    wanted = [{**row, "size": len(group)} for group in groups for row in group]
    return found.map_groups(with_size, batch_format=batch_format), wanted


def step_count_groups(data, rows, _, keys):
    found, groups = grouped(data, rows, keys)
    return found.count(), [
        {**{k: each[0][k] for k in keys}, "count()": len(each)} for each in groups
    ]


def step_join(data, rows, folder, how, source):
    """With the first two values of `x`. A missing one matches nothing."""
    values = list(dict.fromkeys(row["x"] for row in rows if row["x"] is not None))[:2]
    if not values:
        return data, rows
    kind = {str: "text", int: "int", bool: "bool"}.get(type(values[0]), "time")
    table = {"x": values, "rank": list(range(len(values)))}
    other = Input({"x": kind, "rank": "int"}, table, [len(values)], folder).dataset(source)
    ranks = dict(zip(*table.values()))
    kept = (row for row in rows if how != "inner" or row["x"] in ranks)
    wanted = [{**row, "rank": ranks.get(row["x"])} for row in kept]
    return data.join(other, how, num_partitions=2, on=("x",)), wanted


def step_through_folders(data, rows, folder):
    """One for each value of `x`, as Hive names them."""
    data.write_parquet(f"{folder}/folders", partition_cols=["x"])
    found = ray.data.read_parquet(f"{folder}/folders").take_all()
    # Ray means to keep Hive's name for a null as it is written, unless it is given `null_fallback`.
    found = [
        {**row, "x": None} if row["x"] == "__HIVE_DEFAULT_PARTITION__" else row for row in found
    ]
    return ray.data.from_items(found), rows


def step_unique(data, rows, _):
    """A missing value may be listed or left out."""

    def row(values):
        return {
            "found": json.dumps(sorted(repr(v) for v in columns.meaning(values) if v is not None))
        }

    wanted = {columns.meaning(each["x"]): each["x"] for each in rows}
    found = data.unique("x")  # a list, a set or an array
    return ray.data.from_items([row([] if found is None else [*found])]), [row([*wanted.values()])]


AGGREGATES = {
    "Sum": sum,
    "Min": min,
    "Max": max,
    "Mean": statistics.fmean,
    "Std": lambda values: statistics.stdev(values) if len(values) > 1 else None,
    "AbsMax": lambda values: max(map(abs, values)),
    "Quantile": statistics.median,
}


def aggregated(name, rows, skips_missing):
    values = [row["x"] for row in rows if not pd.isna(row["x"])]
    is_missing = not values or (len(values) < len(rows) and not skips_missing)
    return None if is_missing else AGGREGATES[name](values)


def aggregator(name, skips_missing):
    return getattr(built_in(), name)("x", ignore_nulls=skips_missing, alias_name="found")


def has_one_answer(name, rows):
    """A sum of nothing and the spread of one value may be 0 or missing. Large means are rounded."""
    values = [row["x"] for row in rows if not pd.isna(row["x"])]
    if name in ("Mean", "Std", "Quantile"):
        return all(abs(value) < 2**53 for value in values) and (name, len(values)) != ("Std", 1)
    return name != "Sum" or (bool(values) and sum(map(abs, values)) < 2**63)


def step_aggregate_groups(data, rows, _, name, skips):
    found, groups = grouped(data, rows, ["key"])
    wanted = [{"key": each[0]["key"], "found": aggregated(name, each, skips)} for each in groups]
    is_known = all(has_one_answer(name, group) for group in groups)
    return found.aggregate(aggregator(name, skips)), wanted if is_known else None


def step_aggregate(data, rows, _, name, skips):
    value = (data.aggregate(aggregator(name, skips)) or {}).get("found")
    found = ray.data.from_items([{"found": json.dumps(columns.meaning(value))}])
    wanted = [{"found": json.dumps(columns.meaning(aggregated(name, rows, skips)))}]
    return found, wanted if has_one_answer(name, rows) else None


def step_preprocess(data, rows, _, kind):
    if kind == "Concatenator":
        rest = ({name: row[name] for name in row if name != "id"} for row in rows)
        wanted = [{**others, "concat_out": [row["id"]]} for others, row in zip(rest, rows)]
        return make(kind, columns=["id"], include=["id"]).fit_transform(data), wanted
    is_for_text = re.search("Vectorizer|Encoder|Tokenizer", kind)
    more = {"HashingVectorizer": [3], "PowerTransformer": [0.5]}.get(kind, [])
    return make(kind, ["key" if is_for_text else "id"], *more).fit_transform(data), None


UNORDERED = {
    "aggregate_groups",
    "count_groups",
    "join",
    "map_groups",
    "shuffle",
    "shuffled_repartition",
    "sort_by_value",
    "through_folders",
}
SORTED = {"sort", "sort_by_two"}
IN_JSON = {"int", "large int", "float", "int or float", "number or text", "bool", "text"}
IN_JSON |= {"pair", "list of ints"}
"""The kinds that JSON has one way to write."""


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
    if sink in ("take_all", "split_at_indices", "split"):
        parts = [data] if sink == "take_all" else getattr(data, sink)(*arguments or [[1, 3]])
        rows = [row for part in parts for row in part.take_all()]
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
        options = {"batch_format": batch_format, "batch_size": size, "prefetch_batches": 0}
        if sink == "shuffled_batches":
            options.update(local_shuffle_buffer_size=3, local_shuffle_seed=1)
        batches = data.iter_batches(**options)
    parts = list(map(read_batch, batches))
    return [row for rows, _ in parts for row in rows], [t for _, types in parts for t in types]


def is_sorted(found, rows, descending):
    by_id = {row["id"]: row["x"] for row in rows if not pd.isna(row["x"])}
    values = [by_id[row["id"]] for row in found if row["id"] in by_id]
    return values == sorted(values, reverse=descending)


def choose_shuffle(name):
    """A release with no shuffle by hash pulls. The latest have one that starts no actors."""
    context = ray.data.DataContext.get_current()
    strategies = getattr(ray.data.context, "ShuffleStrategy", None)
    if not strategies:
        context.use_push_based_shuffle = name == "push"
        return
    wanted = {"push": ["SORT_SHUFFLE_PUSH_BASED"], "hash": ["HASH_SHUFFLE_V2", "HASH_SHUFFLE"]}
    names = [*wanted.get(name, []), "SORT_SHUFFLE_PULL_BASED"]
    context.shuffle_strategy = next(strategies[n] for n in names if hasattr(strategies, n))


def answer(pipeline, folder):
    choose_shuffle(pipeline["shuffle"])
    sources = enumerate(pipeline["sources"])
    inputs = [(Input.of(pipeline, folder, 100 * number), source) for number, source in sources]
    data, *others = (each.dataset(source) for each, source in inputs)
    data, rows = data.union(*others) if others else data, [r for e, _ in inputs for r in e.rows]
    for name, *arguments in pipeline["steps"]:
        data = data if pipeline["fused"] else data.materialize()
        data, rows = globals()[f"step_{name}"](data, rows, folder, *arguments)
    found, types = consume(data, folder, *pipeline["sink"])
    sink = pipeline["sink"][0]
    last, *options = pipeline["steps"][-1] if pipeline["steps"] else [""]
    is_unordered = "write" in sink or sink in ("shuffled_batches", "split") or last in UNORDERED
    is_sorted_by_value = last == "sort_by_value" and sink in (
        "take_all",
        "iter_batches",
        "to_pandas",
    )
    is_unordered = is_unordered or (others and last not in SORTED)
    is_sparse = ["leave_out_values"] in pipeline["steps"]

    def normal(rows, without=()):
        rows = ({"x": None, **row} if is_sparse else row for row in rows)
        rows = ({name: row[name] for name in row if name not in without} for row in rows)
        texts = [json.dumps(columns.meaning(row), sort_keys=True) for row in rows]
        return sorted(texts) if is_unordered else texts

    kinds = {name: column["kind"] for name, column in zip("xy", pipeline["columns"])}
    unknown = [name for name in kinds if sink == "write_json" and kinds[name] not in IN_JSON]
    is_right = None if rows is None else normal(found, unknown) == normal(rows, unknown)
    if is_right and unknown:
        is_right = None
    if is_right and is_sorted_by_value:
        is_right = is_sorted(found, rows, *options)
    wanted = {"wanted": normal(rows)} if is_right is False else {}
    return {"values": normal(found), "types": sorted(set(types)), "is_right": is_right, **wanted}


def connect(nodes_ray):
    ray.init(address="auto", log_to_driver=False)
    assert ray.get(ray.remote(lambda: __import__("ray").__path__[0]).remote()) == nodes_ray
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    context.min_parallelism = context.read_op_min_num_blocks = 1
    context.max_hash_shuffle_aggregators, context.default_hash_shuffle_parallelism = 1, 5


def main():
    pipelines, answers, nodes_ray = sys.argv[1:]

    def record(key, found):
        with open(answers, "a") as stream:
            print(json.dumps([key, found]), file=stream)

    def give_up(*_):
        """It cannot raise, since `ray.get` ignores an exception from a signal's handler."""
        record(key, HUNG)
        os._exit(0)  # which ends its tasks. The caller starts a new driver for the rest

    connect(nodes_ray)
    signal.signal(signal.SIGALRM, give_up)
    for key, pipeline in json.loads(Path(pipelines).read_text()):
        signal.alarm(SECONDS)
        try:
            with tempfile.TemporaryDirectory() as folder:
                found = answer(pipeline, folder)
        except Exception as error:
            found = failure(error)
        signal.alarm(0)
        record(key, found)


if __name__ == "__main__":
    main()
