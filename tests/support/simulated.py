"""A cluster of simulated nodes, for sizes that one machine cannot run."""

from raypatch.node.cluster.rollout import Answer, Node


class SimulatedDriver:
    def __init__(self, count, reply_for):
        """`reply_for` gets a node's number and the request. None means that it is out of reach."""
        self.nodes = [
            Node(f"{n:012x}" + "0" * 44, f"192.0.2.{n % 256}", f"host-{n}") for n in range(count)
        ]
        self.head, self._reply_for = self.nodes[0].node_id, reply_for

    def ask(self, ids, request, seconds):
        for node_id in ids:
            yield Answer(node_id, self._reply_for(int(node_id[:12], 16), request), "simulated")
