"""The cluster commands on real nodes, and the driver alone on simulated ones."""

import json
import sys
import time
from collections import defaultdict
from operator import truediv
from statistics import median

from raypatch.node.cluster.job_log import outcome_lines
from raypatch.node.cluster.rollout import Order, carry_out
from tests.benchmark.measuring import seconds, seconds_and_megabytes, table
from tests.support import earlier, real
from tests.support.node import Node, make_tools, run
from tests.support.sandbox import Sandbox
from tests.support.simulated import SimulatedDriver

ROUNDS = 3
ACTIONS = ("apply", "apply --no-trial", "status", "revert")
DRIVER = """
import json, sys
from raypatch.cli.cluster import report
from raypatch.cli.console import Console
from raypatch.node.cluster.rollout import Order, carry_out
from tests.support.simulated import SimulatedDriver
count, checked, applied = sys.argv[1:]
driver = SimulatedDriver(
    int(count), lambda _, ask: json.loads(checked if ask.check else applied)
)
order = Order("apply", seconds=1)
sys.exit(report(carry_out(driver, order), Console(as_json=True), order))
"""


def compare(box, head, old):
    """The table's cells: each command of this release, and its ratio to 0.1.0's just before it."""
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for action in ("apply", "status", "revert"):
            times["old", action].append(seconds(box.command(old.command("cluster", action))))
        for action in ("apply --no-trial", "status", "revert", "apply", "revert"):
            command = head.command("cluster", *action.split())
            times[action].append(seconds(box.command(command)))
    cells = []
    for action in ACTIONS:
        ratio = median(map(truediv, times[action], times["old", action.split()[0]]))
        cells.append(f"{median(times[action]):.1f} s ({ratio:.2f}x)")
    return cells


def log_size(count, checked, applied):
    """The bytes of the outcome in the log of the dashboard route's job."""

    def reply_for(_, request):
        return {**json.loads(checked if request.check else applied), "changed_at": time.time()}

    outcome = carry_out(SimulatedDriver(count, reply_for), Order("apply", seconds=1))
    return sum(map(len, outcome_lines(outcome)))


def measure(folder):
    tools = make_tools(folder / "tools")
    nodes = [real.copy_whole(Node(folder / str(n), tools)) for n in range(8)]
    old = Node(folder / "0", f"{earlier.unpacked('0.1.0', folder / 'old')}:{tools}", python=None)
    run([sys.executable, "-m", "compileall", "-q", tools])
    rows = []
    with Sandbox() as box:
        box.start_head(nodes[0], "--num-cpus=0")
        for count, node in enumerate(nodes, 1):
            if count > 1:
                box.start_worker(node, "--num-cpus=1")
            if count in (1, 8):
                rows.append([count, *compare(box, nodes[0], old)])
    table(["Real nodes", *(f"`cluster {action}`" for action in ACTIONS)], rows)
    replies = [json.dumps(nodes[0].json("apply", *flags)) for flags in (["--check"], [])]
    rows = []
    for count in (200, 2000):
        taken, peak = seconds_and_megabytes([sys.executable, "-c", DRIVER, count, *replies])
        log = f"{log_size(count, *replies) / 1000:,.0f} kB"
        rows.append([f"{count:,}", f"{taken:.2f} s", f"{peak:.0f} MB", log])
    table(["Simulated nodes", "Time", "Peak memory", "The job's log"], rows)
