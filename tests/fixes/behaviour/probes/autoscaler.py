"""Drive Ray's autoscalers with a provider that lives in memory, and note what they launch."""

import copy
import inspect
import json
import logging
import sys
import time
from pathlib import Path
from unittest import mock

from ray.autoscaler._private import providers
from ray.autoscaler._private.autoscaler import StandardAutoscaler
from ray.autoscaler._private.load_metrics import LoadMetrics
from ray.autoscaler.node_provider import NodeProvider
from ray.core.generated import common_pb2, gcs_pb2

HEAD_TAGS = {"ray-node-type": "head", "ray-user-node-type": "head", "ray-node-status": "up-to-date"}
COMMANDS = (
    "setup_commands",
    "head_setup_commands",
    "worker_setup_commands",
    "worker_start_ray_commands",
)
CONFIG = {
    "cluster_name": "probe",
    "max_workers": 20,
    "idle_timeout_minutes": 60,
    "provider": {
        "type": "external",
        "module": "__main__.Provider",
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
        "foreground_node_launch": True,
    },
    "auth": {},
    "head_node_type": "head",
    "available_node_types": {
        name: {"node_config": {}, "resources": resources, "min_workers": 0, "max_workers": most}
        for name, resources, most in [
            ("head", {}, 0),
            ("cpu", {"CPU": 1}, 20),
            ("gpu", {"GPU": 1}, 20),
        ]
    },
    "file_mounts": {},
    "cluster_synced_files": [],
    **{key: [] for key in COMMANDS},
}
TASKS = [{"CPU": 1}] * 10


class Provider(NodeProvider):
    latest = None

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.nodes = {"0": dict(HEAD_TAGS)}
        Provider.latest = self

    def non_terminated_nodes(self, tag_filters):
        return [id for id, tags in self.nodes.items() if tag_filters.items() <= tags.items()]

    def node_tags(self, node_id):
        return self.nodes[node_id]

    def internal_ip(self, node_id):
        return f"127.0.1.{node_id}"

    def is_running(self, node_id):
        return True

    def create_node(self, node_config, tags, count):
        for _ in range(count):
            self.nodes[str(len(self.nodes))] = dict(tags)

    def launched(self):
        return sorted(tags["ray-user-node-type"] for tags in list(self.nodes.values())[1:])


def group(size, strategy="STRICT_SPREAD"):
    bundles = [common_pb2.Bundle(unit_resources={"CPU": 1}) for _ in range(size)]
    return gcs_pb2.PlacementGroupTableData(strategy=strategy, bundles=bundles)


def configured(min_workers=0, **settings):
    providers._clear_provider_cache()
    config = {**copy.deepcopy(CONFIG), **settings}
    config["available_node_types"]["cpu"]["min_workers"] = min_workers
    return config


def first(tasks=(), groups=(), requests=None, **settings):
    config = configured(**settings)
    load = LoadMetrics()
    idle = [0] * ("node_idle_duration_s" in inspect.signature(load.update).parameters)
    demand = {"waiting_bundles": list(tasks), "pending_placement_groups": list(groups)}
    load.update("127.0.1.0", b"head", {}, {}, *idle, **demand)
    load.set_resource_requests(requests or [])
    autoscaler = StandardAutoscaler(
        lambda: config, load, mock.MagicMock(), "probe", update_interval_s=0, max_failures=99
    )
    autoscaler.update()
    events = [line for line in autoscaler.event_summarizer.summary() if "Adding" in line]
    return {
        "launched": Provider.latest.launched(),
        "failures": autoscaler.num_failures,
        "events": events,
    }


def second(**settings):
    from ray.autoscaler.v2 import autoscaler
    from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
    from ray.core.generated import autoscaler_pb2 as pb

    config = configured(**settings)
    config["auth"] = {"ssh_user": "nobody"}
    reader = mock.Mock()
    reader.get_cached_autoscaling_config.return_value = AutoscalingConfig(
        config, skip_content_hash=True
    )
    head = pb.NodeState(
        node_id=b"h" * 28, instance_id="0", ray_node_type_name="head", status="RUNNING"
    )
    head.total_resources["node:__internal_head__"] = 1
    demand = pb.ResourceRequestByCount(
        request=pb.ResourceRequest(resources_bundle={"CPU": 1}), count=3
    )
    state = pb.ClusterResourceState(node_states=[head], pending_resource_requests=[demand])
    with mock.patch.object(autoscaler, "get_cluster_resource_state", return_value=state):
        scaler = autoscaler.Autoscaler("probe", reader, mock.MagicMock())
        for _ in range(10):
            assert scaler.update_autoscaling_state() is not None
            time.sleep(0.1)  # it launches from other threads
    return {"launched": Provider.latest.launched()}


logging.basicConfig(level=logging.ERROR)
if sys.argv[1] == "v2":
    found = {"zero": second(upscaling_speed=0), "omitted": second()}
else:
    found = {
        "zero, tasks": first(TASKS, upscaling_speed=0),
        "zero, min_workers": first(upscaling_speed=0, min_workers=2),
        "zero, request_resources": first(requests=TASKS[:2], upscaling_speed=0),
        "zero, group": first(groups=[group(2, "PACK")], upscaling_speed=0),
        "legacy": first(TASKS, target_utilization_fraction=1.0),
        "omitted": first(TASKS),
        "idle, zero": first(upscaling_speed=0),
        "idle, one": first(upscaling_speed=1),
        "too big": first(groups=[group(5)], max_workers=3),
        "too big, gpu": first([{"GPU": 1}], [group(5)], max_workers=3),
        "too big, fits": first(groups=[group(5), group(2)], max_workers=3),
        "fits": first(groups=[group(3)], max_workers=3),
    }
Path("found.json").write_text(json.dumps(found))
