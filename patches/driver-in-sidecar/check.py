"""Find the node of a driver that cannot see the raylet's process, with a stand-in for the GCS."""

import inspect
import os
import sys
from pathlib import Path
from unittest import mock

from ray._private import services
from ray.core.generated.gcs_pb2 import GcsNodeInfo

if not hasattr(services, "find_node_ids"):
    sys.exit(20)  # This Ray finds its node by address.


def node(number, address):
    socket = os.path.abspath("raylet")  # Every pod has it at the same path.
    return GcsNodeInfo(
        node_id=bytes([number]) * 28,
        node_manager_address=address,
        raylet_socket_name=socket,
        is_head_node=number == 1,
    )


def get_all_node_info(node_selectors=(), **_):
    wanted = [selector.node_id for selector in node_selectors]
    return {each.node_id: each for each in nodes if each.node_id in wanted or not wanted}


Path("raylet").touch()
nodes = [node(1, "192.0.2.1"), node(2, "127.0.0.1")]  # Nothing is sent to either.
services.find_node_ids, services.time.sleep = set, lambda seconds: None
find = services.get_node_to_connect_for_driver
limit = {"timeout_seconds": 0.2} if "timeout_seconds" in inspect.signature(find).parameters else {}
try:
    found = find(mock.Mock(get_all_node_info=get_all_node_info), **limit)
except RuntimeError:
    print("A driver that cannot see the raylet's process found no node.")
    sys.exit(10)
if found != nodes[1]:
    print("A driver that cannot see the raylet's process chose the node of another pod.")
    sys.exit(10)
