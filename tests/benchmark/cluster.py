"""The cluster commands on real nodes, and the driver alone on simulated ones."""

import json
import sys
from statistics import median

from tests.benchmark.measuring import seconds, seconds_and_megabytes, table
from tests.support import real
from tests.support.node import Node, make_tools
from tests.support.sandbox import Sandbox

ROUNDS = 3
DRIVER = """
import json, sys
from raypatch.desk.commands.cluster import report
from raypatch.node.commands.console import Console
from raypatch.node.cluster.rollout import Order, carry_out
from tests.support.simulated import SimulatedDriver
count, checked, applied = sys.argv[1:]
driver = SimulatedDriver(
    int(count), lambda _, ask: json.loads(checked if "check" in ask else applied)
)
order = Order("apply", seconds=1)
sys.exit(report(carry_out(driver, order), Console(as_json=True), order))
"""


def measure(folder):
    tools = make_tools(folder / "tools")
    nodes = [real.copy_whole(Node(folder / str(n), tools)) for n in range(8)]
    rows = []
    with Sandbox() as box:

        def cluster(action):
            return seconds(box.command(nodes[0].command("cluster", action)))

        box.start_head(nodes[0], "--num-cpus=0")
        for count, node in enumerate(nodes, 1):
            if count > 1:
                box.start_worker(node, "--num-cpus=1")
            if count in (1, 4, 8):
                rounds = [
                    [cluster(a) for a in ("apply", "status", "revert")] for _ in range(ROUNDS)
                ]
                rows.append([count, *(f"{median(times):.1f} s" for times in zip(*rounds))])
    table(["Real nodes", "`cluster apply`", "`cluster status`", "`cluster revert`"], rows)
    replies = [json.dumps(nodes[0].json("apply", *flags)) for flags in (["--check"], [])]
    rows = []
    for count in (200, 2000):
        taken, peak = seconds_and_megabytes([sys.executable, "-c", DRIVER, count, *replies])
        rows.append([f"{count:,}", f"{taken:.2f} s", f"{peak:.0f} MB"])
    table(["Simulated nodes", "Time", "Peak memory"], rows)
