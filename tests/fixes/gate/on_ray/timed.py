"""Print, as JSON, what each piece of changed code costs on large and on wide inputs.

python -m tests.fixes.gate.on_ray.timed seconds|calls [CASE...]

It needs no cluster. `calls` counts function calls, which no other load on the machine changes.
"""

import gc
import inspect
import json
import sys
import time
import types
import warnings
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import ray.data
from ray.data import grouped_data
from ray.data._internal import table_block
from ray.data._internal.delegating_block_builder import DelegatingBlockBuilder
from ray.data._internal.planner.exchange.sort_task_spec import SortKey
from ray.data.block import BlockAccessor

from tests.fixes.answers.operations.aggregations import built_in
from tests.fixes.answers.operations.preprocessors import make

ROUNDS = 3


def joined(blocks):
    builder = DelegatingBlockBuilder()
    for block in blocks:
        builder.add_block(block)
    return builder.build()


def conversions():
    frames = {
        "1,000 text columns": pd.DataFrame({f"c{n}": ["ab", "c"] * 50 for n in range(1000)}),
        "200 text columns with gaps": pd.DataFrame({f"c{n}": ["a", None] * 50 for n in range(200)}),
        "200 float columns": pd.DataFrame(np.ones((4096, 200))).rename(columns=str),
        "integers with gaps": pd.DataFrame({"n": pd.array([1, None] * 50_000, dtype="Int64")}),
        "a list column": pd.DataFrame({"lists": [[1, 2], [3]] * 5000}),
    }
    for name, frame in frames.items():
        table = pa.Table.from_pandas(frame)
        for kind, block in (("pandas", frame), ("Arrow", table)):
            for method in ("to_numpy", "to_arrow" if kind == "pandas" else "to_pandas"):
                call = getattr(BlockAccessor.for_block(block), method)
                yield f"{method} of {name}, from {kind}", call


def joins():
    def row(number=0.5, text="a"):
        return pd.DataFrame({"number": [number], "text": [text]})

    alike = [row() for _ in range(2000)]
    for name, odd in {"alike": row(), "one of ints": row(1), "one of None": row(text=None)}.items():
        yield f"joining 2,001 frames, {name}", lambda odd=odd: joined([*alike, odd])
    tables = [pa.Table.from_pandas(row())] * 2001
    yield "joining 2,001 tables", lambda: joined(tables)
    whole = BlockAccessor.for_block(pd.DataFrame({"key": np.arange(600) // 2, "text": "a"}))

    def in_groups(batch_format):
        parts = (whole.slice(start, start + 2, False) for start in range(0, 600, 2))
        batches = (BlockAccessor.for_block(part).to_batch_format(batch_format) for part in parts)
        return joined(map(BlockAccessor.batch_to_block, batches))

    for batch_format in ("pandas", "numpy", "pyarrow"):
        yield f"300 groups as {batch_format}", lambda each=batch_format: in_groups(each)
    yield "600 rows", lambda: list(whole.iter_rows(True))


def keyed():
    """The tasks of a sort and of a count by group."""
    ray.get_runtime_context = ray.runtime_context.get_runtime_context = mock.Mock()  # no cluster
    table_block.SizeEstimator = lambda: types.SimpleNamespace(add=id, add_block=id, size_bytes=int)
    frame, key = pd.DataFrame({"key": np.arange(600) // 2, "x": 0.5}), SortKey("key")
    for kind, block in (("pandas", frame), ("Arrow", pa.table(frame))):
        own, boundaries = BlockAccessor.for_block(block), [(n,) for n in range(0, 300, 3)]
        yield f"100 partitions of {kind}", partial(own.sort_and_partition, boundaries, key)
        yield f"merging 200 blocks of {kind}", partial(own.merge_sorted_blocks, [block] * 200, key)
        combine = getattr(own, "_aggregate", None) or own.combine
        by = key if "sort_key" in inspect.signature(combine).parameters else "key"
        yield f"counting 300 groups of {kind}", partial(combine, by, [built_in().Count()])
    values = {"x": [0.5, 1] * 5000, "text": ["a", "b"] * 5000}
    yield "a batch of lists", lambda: BlockAccessor.batch_to_block(values)
    times = {"x": list(pd.date_range("2020", periods=5000, freq="s").to_pydatetime())}
    yield "a batch of times", lambda: BlockAccessor.batch_to_block(dict(times))


def groups():
    """The last tasks of `map_groups` and of a count, by two columns."""
    names, count = ["x", "text"], [built_in().Count()]
    data, grouped = mock.MagicMock(), object.__new__(grouped_data.GroupedData)
    vars(grouped).update(_dataset=data, _key=names, _num_partitions=None)
    grouped.map_groups(lambda group: group, batch_format="pyarrow")
    (call,) = data.sort.return_value.method_calls
    # Where Ray compares keys as tuples, stock takes all rows for one group if a key is NaN.
    last = 300.0 if hasattr(grouped_data, "_MultiColumnSortedKey") else np.nan
    for kind, make_block in (("pandas", pd.DataFrame), ("Arrow", pa.table)):
        block = make_block({"x": [*range(300), *[last] * 3000], "text": ["a"] * 3300})
        yield f"map_groups of {kind}", lambda each=block: list(call.args[0](each))
        counts = make_block({"x": np.arange(300.0), "text": ["a"] * 300, "count()": [1] * 300})
        own = BlockAccessor.for_block(counts)
        merge = getattr(own, "_combine_aggregated_blocks", None) or own.aggregate_combined_blocks
        by = SortKey(names) if "sort_key" in inspect.signature(merge).parameters else names
        yield f"merging counts of {kind}", partial(merge, [counts] * 2, by, count, True)


def aggregates():
    floats = pa.table({"x": np.arange(1e6)})
    for name in ("Sum", "Mean", "Min"):
        for skips in (True, False):
            function = getattr(built_in(), name)("x", ignore_nulls=skips)
            call = partial(function.accumulate_block, function.init(None), floats)
            yield f"{name} of a million floats, with ignore_nulls={skips}", call
    function = built_in().Mean("x")
    for make_block in (pa.table, pd.DataFrame):
        block = make_block({"x": np.arange(10**6)})
        call = partial(function.accumulate_block, function.init(None), block)
        yield f"Mean of a million integers in a {type(block).__name__}", call


def hashing():
    try:
        from ray.data._internal.execution.operators.hash_shuffle import hash_partition
    except ImportError:
        return
    for kind in (int, str, float):
        table = pa.table({"key": (np.arange(20_000) % 5000).astype(kind), "x": np.ones(20_000)})
        call = partial(hash_partition, table, hash_cols=["key"], num_partitions=200)
        yield f"hashing 20,000 keys of {kind.__name__}", call


def preprocessors():
    wide = pd.DataFrame(np.arange(1.0, 1 + 256 * 768).reshape(256, 768)).rename(columns=str)
    words = pd.DataFrame({"text": ["a b c", "b c"] * 5000})
    cases = [
        (make("Normalizer", list(wide)), wide),
        (make("Normalizer", list(wide)), wide.astype(int)),
        (make("PowerTransformer", list(wide), 0.5), wide),
        (make("Tokenizer", ["text"]), words),
        (make("HashingVectorizer", ["text"], 8), words),
    ]
    for preprocessor, frame in cases:
        name = f"{type(preprocessor).__name__} on {frame.shape[1]} {frame.dtypes.iloc[0]} columns"
        yield name, lambda p=preprocessor, frame=frame: p.transform_batch(frame.copy())


def errors():
    try:
        raise KeyError("key")
    except KeyError as cause:
        stored = ray.exceptions.RayTaskError("task", "text", cause, "title", 1, "::1").to_bytes()
    read = ray.exceptions.RayError.from_bytes
    yield "300 task errors", lambda: [read(stored).as_instanceof_cause() for _ in range(300)]


def seconds(call):
    """The least CPU time of one call, over rounds of at least 20 ms."""
    found = []
    for _ in range(ROUNDS):
        gc.collect()
        began, count = time.process_time(), 0
        while (taken := time.process_time() - began) < 0.02:
            call()
            count += 1
        found.append(taken / count)
    return min(found)


def calls(call):
    events = []
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        call()
    finally:
        sys.setprofile(None)
    return len(events) // 2


def main():
    warnings.simplefilter("ignore")
    gc.freeze()
    gc.disable()
    measure, costs = {"seconds": seconds, "calls": calls}[sys.argv[1]], {}
    for cases in (conversions, joins, keyed, groups, aggregates, hashing, preprocessors, errors):
        for name, call in cases():
            if sys.argv[2:] and name not in sys.argv[2:]:
                continue
            try:
                call()  # its imports are no part of its cost
                costs[name] = measure(call)
            except Exception as error:
                costs[name] = repr(error)
    print(json.dumps(costs))


if __name__ == "__main__":
    main()
