"""Ray 2.40.0, thread 49215: a dataset with no rows cannot be repartitioned."""

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
for dataset in (ray.data.from_items([]), ray.data.range(0)):
    assert dataset.repartition(3).take_all() == []
