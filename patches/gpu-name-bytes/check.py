"""Detect the type of a GPU whose driver gives a name that is not UTF-8. It needs no GPU."""

import ctypes
import sys

import ray._private.thirdparty.pynvml as nvml
from ray._private.accelerators import NvidiaGPUAcceleratorManager


def entry_point(name):
    """Stands in for NVIDIA's C library."""

    def call(*arguments):
        if name in ("nvmlDeviceGetName", "nvmlDeviceGetUUID"):
            ctypes.memmove(arguments[1], NAME, len(NAME))
        return 0

    return call


sys.modules[nvml.nvmlDeviceGetName.__module__]._nvmlGetFunctionPointer = entry_point
nvml.nvmlInit = nvml.nvmlShutdown = lambda: None
nvml.nvmlDeviceGetCount = lambda: 1

NAME = b"Tesla T4\0"
assert NvidiaGPUAcceleratorManager.get_current_node_accelerator_type() == "T4"
NAME = b"\xf8\x91\x92\0"
try:
    assert not NvidiaGPUAcceleratorManager.get_current_node_accelerator_type()
except UnicodeDecodeError:
    print("A GPU name that is not UTF-8 crashed the detection that ray.init() runs.")
    sys.exit(10)
