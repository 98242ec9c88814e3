"""Ray 2.33.0, thread 48907: a partial function cannot be mapped over groups."""

from functools import partial

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


def scaled(group, factor):
    return {"id": group["id"] * factor}


groups = ray.data.range(2, override_num_blocks=1).groupby("id")
rows = groups.map_groups(partial(scaled, factor=3)).take_all()
assert sorted(row["id"] for row in rows) == [0, 3]
