"""Ask Ray which AMD GPUs are visible when only ROCR_VISIBLE_DEVICES is set. It needs no GPU."""

import os
import sys

try:
    from ray._private.accelerators.amd_gpu import AMDGPUAcceleratorManager
except ImportError as error:
    if error.name == "ray._private.accelerators.amd_gpu":
        sys.exit(20)  # This Ray does not know AMD GPUs yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

os.environ.pop("HIP_VISIBLE_DEVICES", None)
os.environ.pop("CUDA_VISIBLE_DEVICES", None)
os.environ["ROCR_VISIBLE_DEVICES"] = "4,5"
try:
    variable = AMDGPUAcceleratorManager.get_visible_accelerator_ids_env_var()
    devices = AMDGPUAcceleratorManager.get_current_process_visible_accelerator_ids()
except RuntimeError as error:
    if "ROCR_VISIBLE_DEVICES" not in str(error):
        raise
    print("Ray refused ROCR_VISIBLE_DEVICES without HIP_VISIBLE_DEVICES.")
    sys.exit(10)
# HIP numbers the devices that ROCR leaves visible from 0.
assert devices == (["4", "5"] if variable == "ROCR_VISIBLE_DEVICES" else ["0", "1"]), devices
