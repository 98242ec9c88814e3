"""Import what Ray and its runtime-env agent import, and see whose copies they get."""

import sys
from pathlib import Path

import ray
import ray._private.runtime_env.agent.main

package = Path(ray.__file__).parent
names = ["aiohttp", "colorama", "psutil"]
bundled = [name for name in names if package in Path(__import__(name).__file__).parents]
if bundled:
    print(f"Ray uses its own copies of {', '.join(bundled)}.")
    sys.exit(10)
