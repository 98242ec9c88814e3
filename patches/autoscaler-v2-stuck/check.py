"""Reconcile an instance whose termination failed, and which the cloud then no longer lists."""

import sys

try:
    from ray.autoscaler.v2.instance_manager.reconciler import Reconciler  # isort: skip
    from ray.autoscaler.v2.instance_manager.common import InstanceUtil
    from ray.autoscaler.v2.instance_manager.instance_manager import InstanceManager
    from ray.autoscaler.v2.instance_manager.instance_storage import InstanceStorage
    from ray.autoscaler.v2.instance_manager.storage import InMemoryStorage
    from ray.core.generated.instance_manager_pb2 import Instance
except ImportError as error:
    if error.name == "ray.autoscaler.v2.instance_manager.reconciler":
        sys.exit(20)  # This Ray has no reconciler yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

for name in sorted(
    {"TERMINATION_FAILED", "ALLOCATION_TIMEOUT"} & {*Instance.InstanceStatus.keys()}
):
    instance = InstanceUtil.new_instance("one", "worker", getattr(Instance, name))
    instance.cloud_instance_id = "cloud-one"
    storage = InstanceStorage("cluster", InMemoryStorage())
    storage.upsert_instance(instance)
    try:
        Reconciler._handle_cloud_instance_terminated(InstanceManager(storage, []), {})
    except AssertionError as error:
        if f"{name} to TERMINATED" not in str(error):
            raise
        print(f"Autoscaler v2 failed on an instance that vanished in the state {name}.")
        sys.exit(10)
    assert storage.get_instances()[0]["one"].status == Instance.TERMINATED
