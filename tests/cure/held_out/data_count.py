"""Ray 2.10.0, thread 44511: a count is that of the rows before a filter."""

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
rows = ray.data.range(4, override_num_blocks=1).materialize()
assert rows.filter(lambda row: row["id"] < 2).count() == 2
