"""Ray 2.33.0, thread 47773: `bind` accepts arguments that do not fit the method."""

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


@ray.remote
class Adder:
    def add(self, one, other):
        return one + other


adder = Adder.remote()
try:
    adder.add.bind(1)
except TypeError:
    pass
else:
    raise AssertionError("an argument is missing")
