"""Run the autoscaler's own process on a live head, with machines that need no SSH."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from ray.autoscaler._private.local.node_provider import LocalNodeProvider
from ray.autoscaler.command_runner import CommandRunnerInterface

HEAD_TAGS = {"ray-node-type": "head", "ray-user-node-type": "head", "ray-node-status": "up-to-date"}
COMMANDS = ("initialization", "setup", "head_setup", "worker_setup", "worker_start_ray")


class Machine(CommandRunnerInterface):
    def run(self, *_, **__):
        return ""

    def remote_shell_command_str(self):
        return ""


class OnPremises(LocalNodeProvider):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.create_node({}, HEAD_TAGS, 1)
        self.name = arguments[1]

    def get_command_runner(self, *_, **__):
        return Machine()

    def set_node_tags(self, node_id, tags):
        super().set_node_tags(node_id, tags)
        if tags.get("ray-node-status") == "up-to-date":
            self.set_up(node_id)

    def set_up(self, node_id):
        Path(f"{self.name}-ready-{node_id}").touch()


class Spot(OnPremises):
    """Loses its first worker as the set-up ends. Its calls take turns, as a cloud's do.

    The loss comes at the start of a round. A node that is lost later in a round makes that one
    round fail, with the fix too, so the count of failed rounds would depend on timing.
    """

    first = None
    loss = threading.Event()

    def is_lost(self, node_id):
        return node_id == self.first and self.loss.is_set()

    def set_node_tags(self, node_id, tags):
        with self.state.lock:
            super().set_node_tags(node_id, tags)
        if node_id == self.first:
            self.loss.wait()

    def create_node(self, *arguments):
        with self.state.lock:
            super().create_node(*arguments)

    def set_up(self, node_id):
        if self.first:
            super().set_up(node_id)
        else:
            self.first = node_id

    def non_terminated_nodes(self, tag_filters):
        if self.first and threading.current_thread() is threading.main_thread():
            self.loss.set()
        nodes = super().non_terminated_nodes(tag_filters)
        return [node for node in nodes if not self.is_lost(node)]

    def internal_ip(self, node_id):
        if self.is_lost(node_id):
            raise LookupError("404: no such instance")
        return node_id


@contextmanager
def monitor(provider, workers):
    """Gives its log."""
    group = {"node_config": {}, "resources": {"CPU": 1}}
    config = {
        "cluster_name": provider,
        "max_workers": workers,
        "idle_timeout_minutes": 60,
        "provider": {
            "type": "external",
            "module": f"monitor_rounds.{provider}",
            "head_ip": "127.0.0.1",
            "worker_ips": [f"127.0.1.{n + 1}" for n in range(workers + 1)],
            "disable_launch_config_check": True,
            "worker_liveness_check": False,
        },
        "auth": {},
        "head_node_type": "head",
        "available_node_types": {
            "head": {**group, "min_workers": 0, "max_workers": 0},
            "worker": {**group, "min_workers": workers, "max_workers": workers},
        },
        "file_mounts": {},
        "cluster_synced_files": [],
        **{f"{kind}_commands": [] for kind in COMMANDS},
    }
    Path(f"{provider}.yaml").write_text(json.dumps(config))
    words = [
        *(sys.executable, "-m", "ray.autoscaler._private.monitor", "--gcs-address=127.0.0.1:6379"),
        *(f"--autoscaling-config={provider}.yaml", f"--logs-dir={os.getcwd()}"),
        f"--logging-filename={provider}.log",
    ]
    env = {"PYTHONPATH": os.path.dirname(__file__), "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
    log = Path(f"{provider}.log")
    log.touch()
    process = subprocess.Popen(words, env={**os.environ, **env})
    try:
        yield log
        assert process.poll() is None, log.read_text()
    finally:
        process.kill()
        process.wait()


def watch(provider, workers):
    """Until the workers are ready, three rounds have failed, or the log has long stood still."""
    with monitor(provider, workers) as log:
        while True:
            text = log.read_text()
            found = {
                "ready": len(list(Path().glob(f"{provider}-ready-*"))),
                "failed rounds": text.count("Error during autoscaling"),
            }
            silent = time.time() - log.stat().st_mtime > (10 if "Autoscaler status" in text else 90)
            if found["ready"] == workers or found["failed rounds"] >= 3 or silent:
                return {**found, "silent": silent}
            time.sleep(0.2)


if __name__ == "__main__":
    found = {"spot": watch("Spot", 1), "on premises": watch("OnPremises", 30)}
    Path("found.json").write_text(json.dumps(found))
