"""Let the runtime-env agent set up and drop an environment with env_vars, and read its logs."""

import asyncio
import inspect
import json
import os
import sys
from pathlib import Path
from unittest import mock

try:
    import ray
    from ray._private.runtime_env.agent import runtime_env_agent
    from ray.core.generated import runtime_env_agent_pb2 as messages
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

ENV_VARS = {"FIRST": "a \"}, ' made-up-value", "SECOND": "made-up-value"}


def make_agent():
    # No cluster, and no probe for this node's address.
    runtime_env_agent.GcsAioClient = runtime_env_agent.GcsClient = mock.Mock()
    ray.util.get_node_ip_address = lambda: "127.0.0.1"
    here = os.getcwd()
    arguments = dict.fromkeys(inspect.signature(runtime_env_agent.RuntimeEnvAgent).parameters)
    arguments.update(
        runtime_env_dir=os.path.join(here, "resources"),
        temp_dir=here,
        runtime_env_agent_port=0,
        logging_params={
            "logging_level": "DEBUG",
            "logging_format": "%(message)s",
            "log_dir": here,
            "filename": "agent.log",
            "max_bytes": 0,
            "backup_count": 0,
        },
    )
    return runtime_env_agent.RuntimeEnvAgent(**arguments)


async def use_environment():
    agent = make_agent()
    environment = {"serialized_runtime_env": json.dumps({"env_vars": ENV_VARS}), "job_id": b"01"}
    request = messages.GetOrCreateRuntimeEnvRequest(**environment)
    request.runtime_env_config.setup_timeout_seconds = 60
    for _ in ("new", "cached"):
        reply = await agent.GetOrCreateRuntimeEnv(request)
        assert json.loads(reply.serialized_runtime_env_context)["env_vars"] == ENV_VARS
    for _ in ("new", "cached"):
        request = messages.DeleteRuntimeEnvIfPossibleRequest(
            serialized_runtime_env=environment["serialized_runtime_env"]
        )
        await agent.DeleteRuntimeEnvIfPossible(request)


os.environ.pop("RAY_RUNTIME_ENV_PLUGINS", None)
os.environ["RAY_RAYLET_PID"] = "0"  # Only logged.
asyncio.run(use_environment())
logs = "".join(path.read_text() for path in Path().glob("*.log"))
assert "SECOND" in logs
if "made-up-value" in logs:
    print("The runtime-env agent logged the values of env_vars.")
    sys.exit(10)
