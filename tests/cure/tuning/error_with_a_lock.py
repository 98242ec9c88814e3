"""Ray 2.9.3, thread 44878: a task's error is lost if it cannot be pickled."""

import threading

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


class BusyError(Exception):
    def __init__(self):
        super().__init__("the printer is busy")
        self.lock = threading.Lock()


@ray.remote(max_retries=0)
def work():
    raise BusyError


try:
    ray.get(work.remote())
except ray.exceptions.RayError as error:
    said, kind = str(error), type(error)
assert "the printer is busy" in said and not issubclass(kind, TypeError), said
