"""Run NodeUpdater.wait_ready against a provider that caches node state, as AWS's does."""

import json
import threading
import time
from pathlib import Path

from ray.autoscaler._private import updater
from ray.autoscaler.node_provider import NodeProvider

INTERVAL = updater.READY_CHECK_INTERVAL = 0.05


class Provider(NodeProvider):
    def __init__(self, *, dead=False, throttled=False, up_after=None):
        self.dead, self.throttled, self.up_after = dead, throttled, up_after
        self.known_dead = False
        self.listings = []
        self.tries = {}

    def non_terminated_nodes(self, tag_filters):
        self.listings.append(time.time())
        if self.throttled:
            raise RuntimeError("RequestLimitExceeded")
        self.known_dead = self.dead
        return []

    def is_terminated(self, node_id):
        return self.known_dead

    def get_command_runner(self, log_prefix, node_id, *_):
        return Runner(self, node_id)


class Runner:
    def __init__(self, provider, node_id):
        self.provider, self.node_id = provider, node_id

    def run(self, *_, **__):
        tries = self.provider.tries[self.node_id] = self.provider.tries.get(self.node_id, 0) + 1
        if tries != self.provider.up_after:
            raise OSError("connection refused")


def wait(provider, node_id="0", seconds=60):
    node = updater.NodeUpdater(node_id, {}, provider, {}, "probe", {}, [], [], [], "", "", False)
    try:
        return node.wait_ready(time.time() + seconds) and "ready"
    except Exception as error:
        return str(error)


found = {}
for name, provider, seconds in [
    ("dead", Provider(dead=True), 2),
    ("throttled", Provider(throttled=True, up_after=3), 60),
    ("prompt", Provider(up_after=1), 60),
]:
    outcome = wait(provider, seconds=seconds)
    found[name] = {
        "outcome": outcome,
        "tries": provider.tries["0"],
        "listings": len(provider.listings),
    }

shared = Provider(up_after=5)
threads = [threading.Thread(target=wait, args=(shared, str(n))) for n in range(200)]
began = time.time()
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
found["crowd"] = {
    "tries": sum(shared.tries.values()),
    "listings": len(shared.listings),
    "intervals": (time.time() - began) / INTERVAL,
}
Path("found.json").write_text(json.dumps(found))
