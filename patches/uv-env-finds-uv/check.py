"""Install a package in a uv runtime environment, whose Python is a stand-in that has uv."""

import asyncio
import logging
import os
import sys
from pathlib import Path

try:
    from ray._private.runtime_env.uv import UvProcessor
    from ray.runtime_env import RuntimeEnv
except ImportError as error:
    if error.name == "ray._private.runtime_env.uv":
        sys.exit(20)  # This Ray has no uv environments yet.
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

here = Path.cwd()
python = here / "virtualenv/bin/python"
python.parent.mkdir(parents=True)
# As uv does from 0.7, it refuses `uv version` outside a project.
python.write_text(f'#!/bin/sh\necho "$*" >> {here}/calls\n[ "$*" != "-m uv version" ]\n')
python.chmod(0o755)

processor = UvProcessor.__new__(UvProcessor)
processor._uv_config = RuntimeEnv(uv=["tiny"]).uv_config()
processor._exec_cwd = str(here)
logger = logging.Logger("check", logging.CRITICAL)
asyncio.run(
    processor._install_uv_packages(str(here), ["tiny"], str(here), dict(os.environ), logger)
)
calls = (here / "calls").read_text()
assert "-m uv pip install" in calls, calls
if "-m pip install" in calls:
    print("Ray missed the uv that is installed, and ran pip to fetch one.")
    sys.exit(10)
