"""Ray 2.10.0, thread 45520: a task's ExceptionGroup arrives as a TypeError."""

import builtins

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


@ray.remote
def several():
    raise builtins.ExceptionGroup("two went wrong", [KeyError("a"), OSError("b")])


try:
    ray.get(several.remote())
except ray.exceptions.RayTaskError as error:
    assert "two went wrong" in str(error)
