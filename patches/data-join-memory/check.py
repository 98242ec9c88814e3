"""Ask how much memory the actors of a join into 16 partitions take, on a small local cluster."""

import inspect
import sys
from unittest import mock

try:
    import ray.data
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

try:
    from ray.data._internal.execution.interfaces import ExecutionResources
    from ray.data._internal.execution.operators.join import JoinOperator
except ImportError:
    print("This Ray has no join.")
    sys.exit(20)

PARTITIONS = 16


def taken(memory):
    operator = JoinOperator.__new__(JoinOperator)
    operator._data_context = ray.data.DataContext.get_current()
    resources = {"CPU": 64, "memory": memory}
    known = {
        "num_partitions": PARTITIONS,
        "num_aggregators": PARTITIONS,
        "total_available_cluster_resources": ExecutionResources.from_resource_dict(resources),
    }
    ask = operator._get_default_aggregator_ray_remote_args
    mock.patch("ray.is_initialized", return_value=True).start()
    mock.patch("ray.cluster_resources", return_value=resources).start()
    mock.patch("ray._private.worker._global_node").start()
    state = mock.patch("ray._private.state.state").start()
    state.get_max_resources_from_cluster_config.return_value = None
    arguments = {name: known.get(name) for name in inspect.signature(ask).parameters}
    return PARTITIONS * ask(**arguments)["memory"]


for memory in (2**33, 2**40):
    if not 0 < taken(memory) <= memory:
        print(f"The actors of a join ask for {taken(memory) / 2**30:g} of {memory >> 30} GiB.")
        sys.exit(10)
