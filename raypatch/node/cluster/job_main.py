"""The job of the dashboard route. It does on the head node what the command would do there."""

import json
import os
import threading

from raypatch.errors import RaypatchError, UsageError, refusals
from raypatch.node.cluster.driver_process import run_through_driver
from raypatch.node.cluster.job_log import outcome_lines, progress_line
from raypatch.node.cluster.rollout import ClusterResult, Order
from raypatch.node.target.interpreter import find_interpreter

BUNDLE_FILE, ORDER_FILE = "raypatch.pyz", "order.json"


class _Heartbeat:
    """Repeats the latest progress, so that the caller can tell a long step from a dead job."""

    def __init__(self, seconds: float) -> None:
        self._line = progress_line("Connecting", 0, 0)
        threading.Thread(target=self._beat, args=[seconds], daemon=True).start()

    def note(self, step: str, done: int, total: int) -> None:
        self._line = progress_line(step, done, total)

    def _beat(self, seconds: float) -> None:
        while True:
            _write(self._line)
            threading.Event().wait(seconds)


def main() -> None:
    with open(ORDER_FILE, "rb") as stream:
        order = Order(**json.load(stream))
    with open(BUNDLE_FILE, "rb") as stream:
        bundle = stream.read()
    heartbeat = _Heartbeat(min(order.seconds / 4, 1))
    address = os.environ.get("RAY_ADDRESS") or "auto"  # Ray sets it to the GCS for every job
    try:
        with refusals():
            outcome = run_through_driver(find_interpreter(), address, bundle, order, heartbeat.note)
    except UsageError as error:
        outcome = ClusterResult([], error)
    except RaypatchError as error:  # whose hint is for a person on this node
        hint = "Check that the head node can run a Ray driver, or give a longer --timeout."
        message = f"The job could not join the cluster. {error.message}"
        outcome = ClusterResult([], type(error)(message, hint))
    for line in outcome_lines(outcome):
        _write(line)


def _write(line: str) -> None:
    os.write(1, line.encode())  # one system call, which no other writer can split
