"""Ask Ray for the class path that it gives a Java worker."""

import sys

from ray._private import services

try:
    services.get_ray_jars_dir()
except RuntimeError:
    sys.exit(0)
print("Ray gives Java workers the jar that it bundles.")
sys.exit(10)
