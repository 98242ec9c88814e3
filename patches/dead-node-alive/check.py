"""Let more nodes die than the dashboard keeps, and see what it says of them."""

import asyncio
import collections
import sys
from unittest import mock

try:
    from ray.dashboard.modules.node import node_consts, node_head
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(node_head.NodeHead, "_update_node"):
    sys.exit(20)  # This Ray fetches the whole list each time.


async def let_nodes_die():
    head = mock.AsyncMock(_dead_node_queue=collections.deque(), _stubs={})
    for number in range(5):
        for state in ("ALIVE", "DEAD"):
            node = {"nodeId": f"{number:056x}", "state": state, "isHeadNode": False}
            # A channel to that address is made, and never used.
            node.update(nodeManagerAddress="127.0.0.1", nodeManagerPort=1)
            await node_head.NodeHead._update_node(head, node)


node_consts.MAX_DEAD_NODES_TO_CACHE = 2
asyncio.run(let_nodes_die())
states = [node["state"] for node in node_head.DataSource.nodes.values()]
if "ALIVE" in states:
    print(f"All 5 nodes died, and the dashboard lists {states.count('ALIVE')} as alive.")
    sys.exit(10)
assert states == ["DEAD", "DEAD"], states
