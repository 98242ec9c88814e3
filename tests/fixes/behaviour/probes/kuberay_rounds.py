"""Run autoscaler v2 on a live head and worker, with a stand-in for Kubernetes."""

import json
import time
from pathlib import Path

from ray._raylet import GcsClient
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)
from ray.autoscaler.v2.autoscaler import Autoscaler
from ray.autoscaler.v2.instance_manager.cloud_providers.kuberay import cloud_provider
from ray.autoscaler.v2.instance_manager.config import KubeRayConfigReader

TEMPLATE = {"spec": {"containers": [{"resources": {"limits": {"cpu": "1", "memory": "1Gi"}}}]}}
POD = {"rayStartParams": {}, "template": TEMPLATE}


class Kubernetes:
    """Like KubeRay's operator, it removes only the pods that it is given by name."""

    def __init__(self, workers):
        self.workers = workers
        size = len(workers)
        self.group = dict(POD, groupName="workers", replicas=size, minReplicas=0, maxReplicas=size)
        self.spec = {"headGroupSpec": POD, "workerGroupSpecs": [self.group]}

    def get(self, path):
        pods = [("head", "head", "headgroup"), *((w, "worker", "workers") for w in self.workers)]
        items = [
            {"name": name, "labels": {"ray.io/node-type": kind, "ray.io/group": group}}
            for name, kind, group in pods
        ]
        return {
            "metadata": {"name": "probe", "namespace": "probe", "resourceVersion": "1"},
            "spec": self.spec,
            "items": [{"metadata": item, "status": {}} for item in items],
        }

    def patch(self, path, changes):
        for change in changes:
            self.group[change["path"].rpartition("/")[2]] = change["value"]
        doomed = self.group.get("scaleStrategy", {}).get("workersToDelete", [])
        self.workers = [name for name in self.workers if name not in doomed]


def after(workers, spec=(), **group):
    """Edit the RayCluster, and go on until the workers have gone or a round fails."""
    kubernetes = Kubernetes(workers)
    cloud_provider.KubernetesHttpApiClient = lambda **_: kubernetes
    reader = KubeRayConfigReader(lambda: _derive_autoscaling_config_from_ray_cr(kubernetes.get("")))
    autoscaler = Autoscaler("probe", reader, GcsClient(address="127.0.0.1:6379"))
    for _ in range(2):
        assert autoscaler.update_autoscaling_state() is not None
    kubernetes.group.update(group)
    kubernetes.spec.update(spec)
    deadline, failed = time.monotonic() + 60, False
    while kubernetes.workers and not failed and time.monotonic() < deadline:
        failed = autoscaler.update_autoscaling_state() is None
        time.sleep(0.2)
    return {"pods": kubernetes.workers, "replicas": kubernetes.group["replicas"], "failed": failed}


found = {
    "idle pod": after(["worker"], {"autoscalerOptions": {"idleTimeoutSeconds": 1}}, replicas=0),
    "pending pods": after(["one", "two"], maxReplicas=0),
}
Path("found.json").write_text(json.dumps(found))
