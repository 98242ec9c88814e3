"""Remove one pod of three from a group whose `replicas` is 0, on a stand-in for Kubernetes."""

import importlib
import inspect
import sys
from unittest import mock

NAME = "ray.autoscaler.v2.instance_manager.cloud_providers.kuberay.cloud_provider"
try:
    KubeRayProvider = importlib.import_module(NAME).KubeRayProvider
except ImportError as error:
    if str(error.name).startswith("ray.autoscaler.v2.") and NAME.startswith(error.name):
        sys.exit(20)  # This Ray has no such autoscaler yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

GROUP = {"groupName": "workers", "replicas": 0, "minReplicas": 0, "maxReplicas": 9}
CLUSTER = {
    "metadata": {"name": "check", "namespace": "check", "resourceVersion": "1"},
    "spec": {"workerGroupSpecs": [GROUP]},
}
LABELS = {"ray.io/node-type": "worker", "ray.io/group": "workers"}
PODS = [{"metadata": {"name": f"pod{n}", "labels": LABELS}, "status": {}} for n in range(3)]

kubernetes = mock.Mock()
kubernetes.get.side_effect = lambda path: {**CLUSTER, "items": PODS}
wanted = inspect.signature(KubeRayProvider).parameters
more = {"gcs_client": mock.Mock()} if "gcs_client" in wanted else {}
config = {"namespace": "check", "head_node_type": "head"}
provider = KubeRayProvider("check", config, k8s_api_client=kubernetes, **more)
try:
    provider.terminate(["pod0"], "request")
except AssertionError:
    print("Autoscaler v2 could not remove a pod from a group with more pods than `replicas`.")
    sys.exit(10)
asked = [each["value"] for each in kubernetes.patch.call_args.args[1]]
assert asked == [2, {"workersToDelete": ["pod0"]}], asked
