"""Ray 2.10.0, thread 44536: a sort fails on pandas and Arrow blocks."""

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
rows = ray.data.from_items([{"k": k, "v": v} for v, k in enumerate((0, 0, 0, 9))])
mapped = rows.groupby("k").map_groups(lambda group: group, batch_format="pandas")
assert [row["v"] for row in mapped.sort("v").take_all()] == [0, 1, 2, 3]
