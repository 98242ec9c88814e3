"""Collect the statistics of a GPU that cannot report memory of its own. It needs no GPU."""

import ctypes
import sys

try:
    import ray._private.thirdparty.pynvml as nvml
    from ray.dashboard.modules.reporter import reporter_agent
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if hasattr(reporter_agent, "gpustat"):
    sys.exit(20)  # This Ray leaves that to another package.
NAME, refused = b"Some GPU\0", ()


def entry_point(name):
    """Stands in for NVIDIA's C library."""

    def call(*arguments):
        if name in ("nvmlDeviceGetName", "nvmlDeviceGetUUID"):
            ctypes.memmove(arguments[1], NAME, len(NAME))
        return nvml.NVML_ERROR_NOT_SUPPORTED if name.startswith(refused) else 0

    return call


sys.modules[nvml.nvmlDeviceGetName.__module__]._nvmlGetFunctionPointer = entry_point
nvml.nvmlInit = nvml.nvmlShutdown = lambda: None
nvml.nvmlDeviceGetCount = lambda: 1


def gpus():
    if not hasattr(reporter_agent, "GpuMetricProvider"):
        return reporter_agent.ReporterAgent._get_gpu_usage()
    from ray.dashboard.modules.reporter.gpu_providers import NvidiaGpuProvider

    provider = NvidiaGpuProvider()
    provider._using_nvidia_smi = False
    return provider.get_gpu_utilization()


assert len(gpus()) == 1
refused = ("nvmlDeviceGetMemoryInfo",)
try:
    found = gpus()
except nvml.NVMLError:
    print("A GPU with no memory figure stopped all of its node's statistics.")
    sys.exit(10)
if not found:
    print("A GPU with no memory figure vanished from its node's statistics.")
    sys.exit(10)
assert found[0]["name"] == "Some GPU", found
