"""A seeded random_sample keeps the same rows in each run, and other positions in each block."""

import sys
import threading
from unittest import mock

try:
    import pandas as pd
    import pyarrow as pa
    from ray.data import DataContext, Dataset
    from ray.data._internal.execution.interfaces import TaskContext
    from ray.data._internal.execution.operators.map_operator import _map_task
except (ImportError, AttributeError) as error:
    print(f"Ray Data cannot be imported: {error}")
    sys.exit(77)

context = DataContext.get_current()
dataset = mock.Mock(context=context)
Dataset.random_sample(dataset, 0.5, seed=7)
(sample,), options = dataset.map_batches.call_args


def kept_by_task(index, block):
    """Run a map task on two such blocks, in this process. Gives the ids kept of each."""
    kept = []

    def transform(blocks, *_, **__):
        for each in blocks:
            ids = sample(each, *options.get("fn_args", ()))["id"]
            kept.append(ids.to_numpy().tolist())
        return iter(())

    named = {"op_name": "sample"} if "op_name" in TaskContext.__dataclass_fields__ else {}
    task = TaskContext(task_idx=index, **named)
    with mock.patch("ray.get_runtime_context"):
        list(_map_task(mock.MagicMock(apply_transform=transform), context, task, block, block))
    assert not getattr(threading.current_thread(), "ray_data_task", None), "the task is over"
    return kept


for make in (pa.table, pd.DataFrame):
    block = make({"id": list(range(400))})
    first, other, again = (kept_by_task(index, block) for index in (0, 1, 0))
    if first != again:
        print("random_sample gives other rows in each run, though it has a seed.")
        sys.exit(10)
    assert len({tuple(ids) for ids in first + other}) == 4, "blocks must be sampled independently"
    assert all(140 < len(ids) < 260 for ids in first + other)
