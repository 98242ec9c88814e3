"""Scale a group whose maximum has dropped to 0 while its one instance does not run Ray."""

import inspect
import logging
import sys
from unittest import mock

try:
    from ray.autoscaler.v2.instance_manager.reconciler import Reconciler  # isort: skip
    from ray.autoscaler.v2.instance_manager.common import InstanceUtil
    from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
    from ray.autoscaler.v2.instance_manager.instance_manager import InstanceManager
    from ray.autoscaler.v2.instance_manager.instance_storage import InstanceStorage
    from ray.autoscaler.v2.instance_manager.storage import InMemoryStorage
    from ray.autoscaler.v2.scheduler import ResourceDemandScheduler
    from ray.core.generated.autoscaler_pb2 import AutoscalingState, ClusterResourceState
    from ray.core.generated.instance_manager_pb2 import Instance, NodeKind
except ImportError as error:
    if error.name == "ray.autoscaler.v2.instance_manager.reconciler":
        sys.exit(20)  # This Ray has no reconciler yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

MAY_BECOME = {
    "ALLOCATED": {"TERMINATING"},
    "RAY_INSTALLING": {"TERMINATING"},
    "QUEUED": {"TERMINATED"},
    "REQUESTED": {"REQUESTED", "TERMINATED"},
    "RAY_STOP_REQUESTED": {"RAY_STOP_REQUESTED"},
}


def after_scaling(status):
    instance = InstanceUtil.new_instance("one", "workers", Instance.InstanceStatus.Value(status))
    instance.node_kind = NodeKind.WORKER
    if status not in ("QUEUED", "REQUESTED"):
        instance.cloud_instance_id = "cloud-one"
    storage = InstanceStorage("cluster", InMemoryStorage())
    storage.upsert_instance(instance)

    group = NodeTypeConfig("workers", min_worker_nodes=0, max_worker_nodes=0, resources={"CPU": 1})
    config = mock.Mock(get_node_type_configs=lambda: {"workers": group})
    config.get_max_num_nodes = config.get_idle_timeout_s = lambda: None
    wanted = inspect.signature(Reconciler._scale_cluster).parameters
    arguments = {name: mock.MagicMock() for name in wanted}
    arguments.update(
        autoscaling_state=AutoscalingState(),
        instance_manager=InstanceManager(storage, []),
        ray_state=ClusterResourceState(),
        scheduler=ResourceDemandScheduler(),
        autoscaling_config=config,
    )
    Reconciler._scale_cluster(**arguments)
    return Instance.InstanceStatus.Name(storage.get_instances()[0]["one"].status)


logging.disable()
Reconciler._is_head_node_running = lambda *_: True
for status, allowed in MAY_BECOME.items():
    try:
        result = after_scaling(status)
    except AssertionError as error:
        if "status transition" not in str(error) and "cloud instance id" not in str(error):
            raise
        print(f"Autoscaler v2 failed on a surplus instance that was {status}.")
        sys.exit(10)
    assert result in allowed, (status, result)
