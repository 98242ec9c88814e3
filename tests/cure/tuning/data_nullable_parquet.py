"""Ray 2.38.0, thread 48478: blocks that differ in nulls cannot share a file."""

import tempfile

import pyarrow.parquet as pq
import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
rows = ray.data.range(2, override_num_blocks=2).map(lambda row: {"n": row["id"] or None})
with tempfile.TemporaryDirectory() as folder:
    rows.materialize().write_parquet(folder, num_rows_per_file=2)
    assert set(pq.read_table(folder)["n"].to_pylist()) == {None, 1}
