"""Schedule a group that must have one node, whose running instance has its node or has lost it."""

import importlib
import logging
import sys

try:
    importlib.import_module("ray.autoscaler.v2.instance_manager.reconciler")
    from ray.autoscaler.v2.instance_manager.config import NodeTypeConfig
    from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
    from ray.autoscaler.v2.schema import AutoscalerInstance
    from ray.core.generated.autoscaler_pb2 import NodeState
    from ray.core.generated.instance_manager_pb2 import Instance, NodeKind
except ImportError as error:
    if error.name == "ray.autoscaler.v2.instance_manager.reconciler":
        sys.exit(20)  # This Ray has no reconciler yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def launches(node):
    running = Instance(instance_id="one", instance_type="workers", status=Instance.RAY_RUNNING)
    running.node_kind, running.node_id = NodeKind.WORKER, "01"
    group = NodeTypeConfig("workers", min_worker_nodes=1, max_worker_nodes=2, resources={"CPU": 1})
    request = SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs={"workers": group},
        current_instances=[AutoscalerInstance("cloud-one", node, running)],
    )
    return sum(each.count for each in ResourceDemandScheduler().schedule(request).to_launch)


logging.disable()
assert launches(NodeState(node_id=b"\1", total_resources={"CPU": 1})) == 0
try:
    replacements = launches(None)
except AssertionError:
    print("Autoscaler v2 failed on a running instance whose node has gone.")
    sys.exit(10)
assert replacements == 1
