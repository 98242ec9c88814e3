"""Start the Ray driver in a process of its own, and ask the nodes through it with a time limit."""

from __future__ import annotations

import base64
import json
import os
import queue
import socket
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from raypatch.errors import RaypatchError, RefusedError, UnsupportedError
from raypatch.node.cluster import rollout
from raypatch.node.cluster.rollout import Answer, ClusterResult, Node, NodeRequest, Order
from raypatch.node.files.programs import started
from raypatch.node.files.streams import write_whole
from raypatch.node.target.interpreter import Interpreter, script_text

IN_FLIGHT = 64
_GRACE_SECONDS = 5
_JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
_START = "import sys; del sys.path[0]; exec(sys.argv.pop())"  # no ./ray may shadow the real one


def run_through_driver(
    interpreter: Interpreter,
    address: str,
    bundle: bytes,
    order: Order,
    progress: rollout.Progress,
    verbose: bool = False,
) -> ClusterResult:
    command = [interpreter.executable, "-c", _START, script_text("node/cluster/driver.py")]
    errors = None if verbose else subprocess.DEVNULL
    with started(command, env=_environment(address), stderr=errors) as process:
        driver = DriverProcess(process)
        driver.greet(address, bundle, order.seconds)
        outcome = rollout.carry_out(driver, order, progress)
        if process.stdin:
            process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        return outcome


class DriverProcess:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._messages: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self._alive = True
        self.nodes: list[Node] = []
        self.head = ""
        self._own: tuple[Node, int] | None = None
        """The node that the driver is attached to, and its raylet's port."""
        threading.Thread(target=self._listen, daemon=True).start()

    def greet(self, address: str, bundle: bytes, seconds: float) -> None:
        encoded = base64.b64encode(bundle).decode()
        self._send({"address": address, "seconds": seconds, "bundle": encoded})
        message = self._receive(seconds) or {"failed": f"no answer in {seconds:g} s"}
        if "failed" in message:
            raise _connection_error(address, message["failed"], message.get("kind", ""))
        ports = {Node(*entry): port for *entry, port in message["nodes"]}
        self.nodes, self.head = sorted(ports), message["head"]
        self._own = next((own for own in ports.items() if own[0].node_id == message["own"]), None)

    def ask(self, ids: Sequence[str], request: NodeRequest, seconds: float) -> Iterator[Answer]:
        asked = request._asdict()
        self._send({"nodes": ids, "request": asked, "seconds": seconds, "bound": IN_FLIGHT})
        for unanswered in range(len(ids), 0, -1):
            message = self._receive(seconds + _GRACE_SECONDS)
            # Every task goes through the driver's own node. Its death is not the other nodes'.
            dead = None if message and "lost" not in message else self._own_node_if_dead()
            if dead or not message:
                self._process.kill()
                raise _cut_off(dead, unanswered, len(ids))
            reply = {"state": rollout.DRAINING} if message.get("draining") else message.get("reply")
            yield Answer(message["node"], reply, message.get("lost", ""))

    def _own_node_if_dead(self) -> Node | None:
        """The GCS may take a minute to notice, but the raylet's port closes at once."""
        if not self._own:
            return None
        node, port = self._own
        try:
            socket.create_connection((node.address, port), timeout=1).close()
        except OSError as error:
            return node if isinstance(error, ConnectionRefusedError) else None
        return None

    def _send(self, message: dict[str, Any]) -> None:
        with suppress(BrokenPipeError):  # its silence is reported when we listen
            if self._alive and self._process.stdin:
                write_whole(self._process.stdin.fileno(), json.dumps(message).encode() + b"\n")

    def _receive(self, seconds: float) -> dict[str, Any] | None:
        message = None
        with suppress(queue.Empty):
            message = self._messages.get(timeout=seconds) if self._alive else None
        if message is None:
            self._alive = False
            self._process.kill()
        return message

    def _listen(self) -> None:
        with suppress(ValueError):  # a line cut off by its death, or the pipe closed under us
            for line in self._process.stdout or ():
                if line.startswith(b'{"'):  # start-up code may print before the driver runs
                    self._messages.put(json.loads(line))
        self._messages.put(None)


def _environment(address: str) -> dict[str, str]:
    """With nothing that gives the tasks a runtime_env, and so another Python than the node's."""
    environment = {
        **os.environ,
        "RAY_ADDRESS": address,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or Ray looks for `uv run` among our ancestors
    }
    environment.pop("RAY_RUNTIME_ENV_HOOK", None)
    with suppress(ValueError, LookupError, TypeError):
        # Inside a job, the metadata makes Ray count the driver as part of that job.
        metadata = json.loads(environment.pop(_JOB_CONFIG))["metadata"]
        environment[_JOB_CONFIG] = json.dumps({"runtime_env": {}, "metadata": metadata})
    return environment


def _cut_off(dead: Node | None, unanswered: int, asked: int) -> RefusedError:
    cause = "The connection to the cluster was lost: the Ray driver ended or hung."
    if dead:
        cause = f"This command went through node {rollout.label(dead._asdict())}, which has died."
    return RefusedError(
        f"{cause} {unanswered:,} of the {asked:,} asked had not answered; their state is unknown.",
        "Run the command again, on a live node or through the dashboard.",
    )


def _connection_error(address: str, reason: str, kind: str) -> RaypatchError:
    if kind in ("ImportError", "ModuleNotFoundError"):
        return UnsupportedError(
            f"Ray cannot be imported here: {reason}.",
            "Give the dashboard as --address http://HOST:8265, which needs no Ray here. "
            "Or name a Python that has the cluster's Ray with --python.",
        )
    if "version mismatch" in reason.lower():
        return UnsupportedError(
            f"The cluster runs another Ray or Python than this one. {reason}",
            "Give the dashboard as --address http://HOST:8265, which works from any Python. "
            "Or run this on one of its nodes, or name a matching Python with --python.",
        )
    where = "on this machine" if address == "auto" else f"at {address}"
    if "authenticat" in f"{kind} {reason}".lower():  # releases differ in the kind of error
        return RefusedError(f"The token for the cluster {where} is missing or wrong.", TOKEN_HINT)
    return RefusedError(
        f"No Ray cluster answers {where}: {reason.rstrip('.')}.",
        "Give the dashboard as --address http://HOST:8265. "
        "Or run this on one of its nodes, with --address HOST:PORT, which `ray status` tests.",
    )


TOKEN_HINT = (
    "Put the cluster's token in RAY_AUTH_TOKEN, in the file that RAY_AUTH_TOKEN_PATH names, or in "
    "~/.ray/auth_token, and set RAY_AUTH_MODE=token. If it has none, set RAY_AUTH_MODE=disabled."
)
