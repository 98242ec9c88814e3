"""When Ray Client's proxy forks to start a server, no thread of gRPC's runs in the child."""

import os
import subprocess
import sys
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
kind = ray_constants.PROCESS_TYPE_RAY_CLIENT_SERVER
started = services.start_ray_process(
    [sys.executable, "-c", PROXY], kind, fate_share=False, stdout_file=subprocess.PIPE
)
said = started.process.communicate()[0].strip()
if said == b"threads":
    print("gRPC runs threads in the fork that becomes a Ray Client server, and they can kill it.")
    sys.exit(10)
assert said == b"alone", said
