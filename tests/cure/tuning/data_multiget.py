"""Ray 2.33.0, thread 44768: looking up a missing key gives another row."""

import ray

ray.init(num_cpus=2, include_dashboard=False, object_store_memory=10**8)
rows = ray.data.from_items([{"key": key} for key in (0, 2, 4)], override_num_blocks=1)
found = rows.to_random_access_dataset("key", num_workers=1).multiget([1, 2])
assert found[0] is None and found[1]["key"] == 2, found
