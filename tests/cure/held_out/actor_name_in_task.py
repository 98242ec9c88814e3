"""Ray 2.9.3, thread 45194: asking for the actor's name in a task kills its worker."""

import ray

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)


@ray.remote(max_retries=0)
def name():
    return ray.get_runtime_context().get_actor_name()


assert not ray.get(name.remote())
