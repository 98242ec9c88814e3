"""Read the cluster's state in one thread while another is in the middle of changing it."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait

try:
    from filelock import Timeout
    from ray.autoscaler._private.local.node_provider import ClusterState, LocalNodeProvider
    from ray.autoscaler.tags import TAG_RAY_NODE_KIND
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

WORKER = "127.0.0.2"
TAGS = {TAG_RAY_NODE_KIND: "worker"}

# The constructor would use the files of a real cluster.
provider = LocalNodeProvider.__new__(LocalNodeProvider)
config = {"head_ip": "127.0.0.1", "worker_ips": [WORKER]}
provider.state = state = ClusterState(os.path.abspath("lock"), os.path.abspath("state"), config)
provider.use_coordinator = False


def read():
    state.file_lock.timeout = 1  # Ray would wait for ever.
    return provider.node_tags(WORKER)


def read_during(change, *arguments):
    reading = []

    def get_after_another_thread():
        del state.get
        reading.append(pool.submit(read))
        wait(reading, timeout=0.1)
        return state.get()

    state.get = get_after_another_thread
    with ThreadPoolExecutor(1) as pool:
        change(*arguments)
    reading[0].result()


try:
    read_during(provider.create_node, {}, TAGS, 1)
    read_during(provider.set_node_tags, WORKER, {"new": "tag"})
except Timeout:
    print("Two threads of the local node provider each waited for a lock that the other held.")
    sys.exit(10)
assert provider.is_running(WORKER)
assert provider.node_tags(WORKER) == {**TAGS, "new": "tag"}
