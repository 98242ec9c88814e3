"""The command with which Ray would start a worker in a container. Nothing is started."""

import asyncio
import json
import logging
from pathlib import Path

from ray._private.runtime_env.context import RuntimeEnvContext
from ray.runtime_env import RuntimeEnv

context = RuntimeEnvContext()
try:
    from ray._private.runtime_env.image_uri import _modify_context_impl
except ImportError:
    from ray._private.runtime_env.container import ContainerManager

    asyncio.run(ContainerManager("unused").setup(RuntimeEnv(container={"image": "a"}), context))
else:
    _modify_context_impl("a", "worker.py", [], context, logging.getLogger(), "unused")
Path("found.json").write_text(json.dumps(context.py_executable))
