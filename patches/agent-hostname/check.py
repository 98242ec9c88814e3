"""Start the agent's GPU profiler on a host whose name does not resolve."""

import inspect
import os
import socket
import sys

try:
    from ray.dashboard.modules.reporter.gpu_profile_manager import GpuProfilingManager
except ImportError as error:
    if error.name == "ray.dashboard.modules.reporter.gpu_profile_manager":
        sys.exit(20)  # This Ray's agent has no GPU profiler yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def unresolved(name):
    raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")


socket.gethostbyname = unresolved
os.environ["PATH"] = os.getcwd()  # The real nvidia-smi is never run.
takes_address = "ip_address" in inspect.signature(GpuProfilingManager).parameters
try:
    GpuProfilingManager(os.getcwd(), **({"ip_address": "127.0.0.1"} if takes_address else {}))
except socket.gaierror:
    print("A host name that does not resolve crashed the code that starts a node's agent.")
    sys.exit(10)
