"""Ray 2.42.0, thread 50916: an expression cannot hold a negative number."""

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
rows = ray.data.from_items([{"a": -1}, {"a": 1}], override_num_blocks=1)
assert rows.filter(expr="a == -1").take_all() == [{"a": -1}]
