"""The Ray driver of `raypatch cluster`. It runs as a script, and alone imports Ray.

Ray's client can hang, print and exit as it likes, so it gets a process that can be killed.
It speaks JSON lines: settings in and the nodes out, then for each order one reply a node.
"""

from __future__ import annotations

import base64
import io
import json
import marshal
import os
import socket
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from importlib.util import MAGIC_NUMBER, source_hash
from typing import Any

_NODE_KEYS = ("NodeID", "NodeManagerAddress", "NodeManagerHostname", "NodeManagerPort")
REQUIRED, NOT_REQUIRED, UNKNOWN = "required", "not required", "unknown"
_HEAD = "node:__internal_head__"
_PAGE_SECONDS = 10
_UNCHECKED_HASH = (1).to_bytes(4, "little")  # the flags of a .pyc file, from PEP 552


def on_node(bundle: bytes, request: dict[str, Any]) -> dict[str, Any]:
    """The task. It acts on the worker's Ray, once that is proven to be the raylet's."""
    import subprocess
    import tempfile

    import psutil  # type: ignore[import-untyped]  # Ray ships its own copy
    import ray

    package = os.path.dirname(os.path.abspath(ray.__file__))
    raylet, *raylets_options = psutil.Process(int(os.environ["RAY_RAYLET_PID"])).cmdline()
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
            [sys.executable, "-S", f"/dev/fd/{file.fileno()}", "serve", "-"],
            input=order.encode(),
            capture_output=True,
            pass_fds=[file.fileno()],
            start_new_session=True,
            check=False,
        )
    if not run.stdout:
        raise RuntimeError(f"raypatch died there: {run.stderr.decode(errors='replace')[-200:]}")
    reply = dict(json.loads(run.stdout))
    if request["action"] == "audit":
        is_head = any(_HEAD in option for option in raylets_options)
        seconds = min(request["seconds"] / 4, _PAGE_SECONDS)
        reply.update(access_to(_own_pages(ray, is_head), seconds))
    return reply


def _own_pages(ray: Any, is_head: bool) -> list[str | None]:
    """A harmless page of this node's agent, and on the head of the dashboard. None if unknown."""
    from ray.experimental.internal_kv import _internal_kv_get

    def stored(*keys: str) -> str:
        values = (_internal_kv_get(key, namespace="dashboard") for key in keys)
        return next((str(value.decode()) for value in values if value is not None), "")

    node_id, host = ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address()
    # The agent stores the port that it got, or -1. Its usual port may be another Ray's.
    ports = stored(
        f"DASHBOARD_AGENT_ADDR_NODE_ID_PREFIX:{node_id}",
        f"DASHBOARD_AGENT_PORT_PREFIX:{node_id}",  # before Ray 2.42
    )
    port = json.loads(ports)[-2] if ports else -1
    host = f"[{host}]" if ":" in host else host
    pages = [f"{host}:{port}/logs/raylet.out" if port > 0 else None]
    # The first is empty if there is no dashboard, and missing if it was slow to start.
    if is_head and (dashboard := stored("webui:url", "dashboard")):
        pages.append(f"{dashboard}/api/version")
    return pages


def access_to(pages: list[str | None], seconds: float) -> dict[str, Any]:
    """Whether these pages need a token, and how this node was started.

    The variable alone proves nothing, since a Ray without tokens ignores it. That for TLS does:
    this task came over gRPC, which works only if the whole cluster agrees on it.
    """
    found = {_ask_with_no_token(page, seconds) if page else UNKNOWN for page in pages}
    return {
        "token": next(each for each in (NOT_REQUIRED, UNKNOWN, REQUIRED) if each in found),
        "tokens_on": REQUIRED in found
        or os.environ.get("RAY_AUTH_MODE", "").lower() in ("token", "k8s"),
        "tls": os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true"),
    }


def _ask_with_no_token(page: str, seconds: float) -> str:
    import http.client  # which, unlike urllib, uses no proxy and follows no redirect
    from contextlib import closing

    address, _, path = page.partition("/")
    try:
        with closing(http.client.HTTPConnection(address, timeout=seconds)) as connection:
            connection.request("GET", f"/{path}", headers={"User-Agent": "raypatch"})
            with connection.getresponse() as response:
                status = response.status
    except (OSError, http.client.HTTPException):
        return UNKNOWN
    # Ray asks for the token before it looks for the page.
    return {200: NOT_REQUIRED, 404: NOT_REQUIRED, 401: REQUIRED}.get(status, UNKNOWN)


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


def with_bytecode(bundle: bytes) -> bytes:
    """Python compiles a zip's modules anew, and twice, in every run. So do it once for all nodes.

    They have this Python, since Ray demands that. Any other would fall back on the source.
    """
    buffer = io.BytesIO(bundle)
    with zipfile.ZipFile(buffer, "a") as archive:
        for name in archive.namelist():
            if name.startswith("raypatch/") and name.endswith(".py"):
                source = archive.read(name)
                header = MAGIC_NUMBER + _UNCHECKED_HASH + source_hash(source)
                code = compile(source, name, "exec", dont_inherit=True)
                archive.writestr(f"{name}c", header + marshal.dumps(code))
    return buffer.getvalue()


def main() -> None:
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    settings = json.loads(sys.stdin.readline())
    try:
        ray = _connect(settings["address"], settings["seconds"])
        alive = [node for node in ray.nodes() if node["Alive"]]
        nodes = [[node[key] for key in _NODE_KEYS] for node in alive]
        head = next((node["NodeID"] for node in alive if _HEAD in node["Resources"]), "")
        own = ray.get_runtime_context().get_node_id()
    except Exception as error:
        print(json.dumps({"failed": _reason(error), "kind": type(error).__name__}), file=channel)
        return
    print(json.dumps({"nodes": nodes, "own": own, "head": head}), file=channel)
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    bundle = ray.put(with_bytecode(base64.b64decode(settings["bundle"])))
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
