"""When Ray Client's proxy forks to start a server, no thread of gRPC's runs in the child."""

import os
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec

from ray._private import ray_constants, services

if not find_spec("grpc") or not os.path.isdir("/proc/self/task"):
    print("This needs grpcio, and Linux.")
    sys.exit(77)

PROXY = """
import os, grpc
from concurrent.futures import ThreadPoolExecutor
server = grpc.server(ThreadPoolExecutor(1))
server.add_insecure_port("unix:proxy")
server.start()
if os.fork() == 0:
    os._exit(len(os.listdir("/proc/self/task")) > 1)
print("threads" if os.wait()[1] else "alone", flush=True)
os._exit(0)
"""
os.environ.pop("GRPC_ENABLE_FORK_SUPPORT", None)


def started_by_ray(kind, script):
    command = [sys.executable, "-c", script]
    started = services.start_ray_process(command, kind, False, stdout_file=subprocess.PIPE)
    return started.process.communicate()[0]


def started_by_hand():
    """With -i, the interpreter goes on to our script once the server has shown its help."""
    command = [sys.executable, "-i", "-m", "ray.util.client.server", "--help"]
    done = subprocess.run(command, input=f"exec({PROXY!r})\n".encode(), capture_output=True)
    assert b"--port" in done.stdout, done.stderr
    return done.stdout


for start in (
    lambda: started_by_ray(ray_constants.PROCESS_TYPE_RAY_CLIENT_SERVER, PROXY),
    started_by_hand,
):
    said = start().split()[-1]
    if said == b"threads":
        print("gRPC runs threads in the fork that becomes a Ray Client server, which can kill it.")
        sys.exit(10)
    assert said == b"alone", said

# Users' code may fork and go on using gRPC, so no other process may lose the handlers.
SETTING = "import os; print(os.environ.get('GRPC_ENABLE_FORK_SUPPORT'))"
assert started_by_ray(ray_constants.PROCESS_TYPE_RAYLET, SETTING).strip() == b"None"
import_module("ray.util.client.server")
assert "GRPC_ENABLE_FORK_SUPPORT" not in os.environ
