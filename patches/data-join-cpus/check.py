"""Ask how many CPUs the actors of a join into 16 partitions take, on clusters of several sizes."""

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


def taken(cpus):
    operator = JoinOperator.__new__(JoinOperator)
    operator._data_context = ray.data.DataContext.get_current()
    resources = {"CPU": cpus, "memory": 2**35}
    known = {
        "num_partitions": PARTITIONS,
        "num_aggregators": PARTITIONS,
        "total_available_cluster_resources": ExecutionResources.from_resource_dict(resources),
    }
    ask = operator._get_default_aggregator_ray_remote_args
    mock.patch("ray.is_initialized", return_value=True).start()
    mock.patch("ray.cluster_resources", return_value=resources).start()
    state = mock.patch("ray._private.state.state").start()
    state.get_max_resources_from_cluster_config.return_value = None
    arguments = {name: known.get(name) for name in inspect.signature(ask).parameters}
    return PARTITIONS * ask(**arguments)["num_cpus"]


for cpus in (2, 64):
    if not 0 < taken(cpus) <= cpus - 1:
        print(f"The actors of a join take {taken(cpus):g} of {cpus} CPUs.")
        sys.exit(10)
