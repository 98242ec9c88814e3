"""Let Ray write the command that would start a worker in a container, and look for the token."""

import os
import sys
from unittest.mock import Mock

import ray

if not hasattr(ray._raylet, "AuthenticationTokenLoader"):
    sys.exit(20)  # This Ray has no tokens of its own.

from ray._private.runtime_env import image_uri
from ray._private.runtime_env.context import RuntimeEnvContext

TOKEN = "made-up-token"
os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=TOKEN, RAY_RAYLET_PID="1")
ray._raylet.Config.initialize("")  # it read the variables on import
ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
context, logger = RuntimeEnvContext(), Mock()
image_uri._modify_context_impl("made-up-image", "worker.py", [], context, logger, os.getcwd())

written = context.serialize() + str(logger.mock_calls)
assert "made-up-image" in written
if TOKEN in written:
    print("Ray put the token on the command line of a container's worker.")
    sys.exit(10)
