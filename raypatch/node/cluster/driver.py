"""The Ray driver of `raypatch cluster`. It runs as a script, and alone imports Ray.

Ray's client can hang, print and exit as it likes, so it gets a process that can be killed.
It speaks JSON lines: settings in and the nodes out, then for each order one reply a node.
"""

from __future__ import annotations

import base64
import json
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

_NODE_KEYS = ("NodeID", "NodeManagerAddress", "NodeManagerHostname", "NodeManagerPort")


def on_node(bundle: bytes, request: dict[str, Any]) -> dict[str, Any]:
    """The task. It acts on the worker's Ray, once that is proven to be the raylet's."""
    import subprocess
    import tempfile

    import psutil  # type: ignore[import-untyped]  # Ray ships its own copy
    import ray

    package = os.path.dirname(os.path.abspath(ray.__file__))
    raylet = psutil.Process(int(os.environ["RAY_RAYLET_PID"])).cmdline()[0]
    raylets_package = raylet.rpartition("/core/src/ray/raylet/")[0]
    if not raylets_package or os.path.realpath(raylets_package) != os.path.realpath(package):
        message = f"Its tasks import the Ray in {package}, but its raylet is {raylet}."
        hint = "Remove what gives its workers another Ray, or run raypatch on the node itself."
        return {"error": {"code": 3, "message": message, "hint": hint}}
    site = os.path.dirname(package)
    with tempfile.TemporaryFile() as file:  # nameless, so that nothing is left however we end
        file.write(bundle)
        file.flush()
        order = json.dumps({**request, "site": site})
        run = subprocess.run(
            [sys.executable, "-S", f"/dev/fd/{file.fileno()}", "serve", order],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            pass_fds=[file.fileno()],
            start_new_session=True,
            check=False,
        )
    if not run.stdout:
        raise RuntimeError(f"raypatch died there: {run.stderr.decode(errors='replace')[-200:]}")
    return dict(json.loads(run.stdout))


def run_everywhere(
    ray: Any, submit: Callable[[str], Any], nodes: list[str], seconds: float, bound: int
) -> Iterator[dict[str, Any]]:
    """One message for each node, as it comes, with at most `bound` tasks in flight."""
    waiting = nodes[::-1]
    flying: dict[Any, tuple[str, float]] = {}
    while waiting or flying:
        while waiting and len(flying) < bound:
            node = waiting.pop()
            flying[submit(node)] = (node, time.monotonic() + seconds)
        oldest = next(iter(flying))
        left = max(flying[oldest][1] - time.monotonic(), 0)
        ready, _ = ray.wait(list(flying), num_returns=1, timeout=left)
        task = ready[0] if ready else oldest
        node, _ = flying.pop(task)
        try:
            if not ready:
                ray.cancel(task)  # or it might still start, long after we reported it
                raise TimeoutError(f"no answer in {seconds:g} s")
            yield {"node": node, "reply": ray.get(task)}
        except Exception as error:
            is_refused = type(error).__name__ == "TaskUnschedulableError"
            yield {"node": node, "lost": _reason(error), "refused": is_refused}


def _draining(ray: Any) -> set[str]:
    """Ray gives these nodes no new task. It has no public way to list them."""
    try:
        return set(ray._private.state.state.get_draining_nodes())
    except Exception:  # they then count as out of reach, which is the safe side
        return set()


def _reason(error: BaseException) -> str:
    error = getattr(error, "cause", None) or error
    return " ".join(str(error).split())[:400] or type(error).__name__


def _connect(address: str, seconds: float) -> Any:
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if port.isdecimal():  # Ray would retry a closed port for minutes
        socket.create_connection((host.strip("[]"), int(port)), timeout=seconds).close()
    import ray

    ray.init(address=address, log_to_driver=False, logging_level="ERROR")
    return ray


def main() -> None:
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    settings = json.loads(sys.stdin.readline())
    try:
        ray = _connect(settings["address"], settings["seconds"])
        nodes = [[node[key] for key in _NODE_KEYS] for node in ray.nodes() if node["Alive"]]
        own = ray.get_runtime_context().get_node_id()
    except Exception as error:
        print(json.dumps({"failed": _reason(error), "kind": type(error).__name__}), file=channel)
        return
    print(json.dumps({"nodes": nodes, "own": own}), file=channel)
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    bundle = ray.put(base64.b64decode(settings["bundle"]))
    task = ray.remote(num_cpus=0, max_retries=0)(on_node)
    for order in map(json.loads, sys.stdin):

        def submit(node: str, request: object = order["request"]) -> Any:
            pinned = NodeAffinitySchedulingStrategy(node, soft=False)
            return task.options(scheduling_strategy=pinned).remote(bundle, request)

        draining = _draining(ray).intersection(order["nodes"])
        for node in draining:
            print(json.dumps({"node": node, "draining": True}), file=channel)
        asked = [node for node in order["nodes"] if node not in draining]
        for message in run_everywhere(ray, submit, asked, order["seconds"], order["bound"]):
            # A node may also begin to drain between that question and its task.
            if message.pop("refused", False) and message["node"] in _draining(ray):
                message = {"node": message["node"], "draining": True}
            print(json.dumps(message), file=channel)


if __name__ == "__main__":
    main()
