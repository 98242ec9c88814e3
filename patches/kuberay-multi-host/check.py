"""Scale a group of four-host replicas from four pods to eight, on a stand-in for Kubernetes."""

import importlib
import sys
from unittest import mock

try:
    from ray.autoscaler._private.kuberay import autoscaling_config, node_provider
    from ray.autoscaler.batching_node_provider import ScaleRequest
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

TEMPLATE = {"spec": {"containers": [{"resources": {"limits": {"cpu": "1", "memory": "1Gi"}}}]}}
HEAD = {"rayStartParams": {}, "template": TEMPLATE}
GROUP = dict(HEAD, groupName="slice", replicas=1, minReplicas=1, maxReplicas=9, numOfHosts=4)
CLUSTER = {
    "metadata": {"name": "check", "namespace": "check", "resourceVersion": "1"},
    "spec": {"headGroupSpec": HEAD, "workerGroupSpecs": [GROUP]},
}
LABELS = {"ray.io/node-type": "worker", "ray.io/group": "slice"}
PODS = [{"metadata": {"name": f"pod{n}", "labels": LABELS}, "status": {}} for n in range(4)]


def replicas_in(patches):
    (replicas,) = (each["value"] for each in patches if each["path"].endswith("/replicas"))
    return replicas


def asked_by_v1():
    provider = mock.Mock()
    convert = node_provider.KubeRayNodeProvider._scale_request_to_patch_payload
    return replicas_in(convert(provider, ScaleRequest({"slice": 8}, set()), CLUSTER))


def asked_by_v2():
    name = "ray.autoscaler.v2.instance_manager.cloud_providers.kuberay.cloud_provider"
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if name.startswith(error.name):
            return 2  # This Ray has no such autoscaler yet.
        raise
    kubernetes = mock.Mock()
    kubernetes.get.side_effect = lambda path: {**CLUSTER, "items": PODS}
    provider = module.KubeRayProvider.__new__(module.KubeRayProvider)
    wanted = module.KubeRayProvider.__init__.__code__.co_varnames
    more = {"gcs_client": mock.Mock()} if "gcs_client" in wanted else {}
    config = {"namespace": "check", "head_node_type": "head"}
    provider.__init__("check", config, k8s_api_client=kubernetes, **more)
    provider.launch({"slice": 4}, "request")
    return replicas_in(kubernetes.patch.call_args.args[1])


config = autoscaling_config._derive_autoscaling_config_from_ray_cr(CLUSTER)
limits = config["available_node_types"]["slice"]
if (limits["min_workers"], limits["max_workers"]) != (4, 36):
    print(f"The autoscaler allows {limits['max_workers']} pods for 9 replicas of 4 hosts.")
    sys.exit(10)
if (replicas := max(asked_by_v1(), asked_by_v2())) != 2:
    print(f"For 8 pods, the autoscaler asked for {replicas} replicas of 4 hosts.")
    sys.exit(10)
assert asked_by_v1() == asked_by_v2()
