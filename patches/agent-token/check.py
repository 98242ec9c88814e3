"""Start the agent's real HTTP server on loopback with tokens on, and idle routes. Call it with no
token, and through the head's client."""

import asyncio
import os
import sys

import ray

if not hasattr(ray._raylet, "AuthenticationTokenLoader"):
    sys.exit(20)  # This Ray has no tokens of its own.
try:
    import aiohttp.web
    from ray.dashboard import http_server_agent
    from ray.dashboard.modules.job.job_head import JobAgentSubmissionClient
except ImportError as error:
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)

os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="made-up-token")
ray._raylet.Config.initialize("")  # it read the variables on import
ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
LOGS, HEALTH = "/api/job_agent/jobs/none/logs", "/api/local_raylet_healthz"


class Module:
    async def idle(self, request):
        return aiohttp.web.json_response({"logs": "idle"})

    logs = http_server_agent.routes.get(LOGS)(idle)
    health = http_server_agent.routes.get(HEALTH)(idle)


async def status_with_no_token():
    agent = http_server_agent.HttpServerAgent("127.0.0.1", 0)
    await agent.start([Module()])
    url = f"http://127.0.0.1:{agent.http_port}"
    client = JobAgentSubmissionClient(url)
    try:
        await client.get_job_logs_internal("none")
        async with agent.http_session.get(url + HEALTH) as reply:
            assert reply.status == 200
        async with agent.http_session.get(url + LOGS) as reply:
            return reply.status
    finally:
        await client.close()
        await agent.cleanup()


status = asyncio.run(status_with_no_token())
if status == 200:
    print("With RAY_AUTH_MODE=token, a node's agent answered a request that had no token.")
    sys.exit(10)
assert status == 401, status
