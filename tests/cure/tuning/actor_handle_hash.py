"""Ray 2.9.3, thread 42114: two handles of one actor are not equal."""

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


@ray.remote
class Counter:
    pass


handle = Counter.options(name="counter").remote()
assert len({handle, ray.get_actor("counter")}) == 1
