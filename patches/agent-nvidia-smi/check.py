"""Ask the agent's GPU profiler for GPUs, where nvidia-smi is an empty file."""

import os
import sys
from pathlib import Path

try:
    from ray.dashboard.modules.reporter.gpu_profile_manager import GpuProfilingManager
except ImportError as error:
    if error.name == "ray.dashboard.modules.reporter.gpu_profile_manager":
        sys.exit(20)  # This Ray's agent has no GPU profiler yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

Path("nvidia-smi").touch(mode=0o755)
os.environ["PATH"] = os.getcwd()
try:
    assert not GpuProfilingManager.node_has_gpus()
except OSError:
    print("An nvidia-smi that cannot run crashed the code that starts a node's agent.")
    sys.exit(10)
