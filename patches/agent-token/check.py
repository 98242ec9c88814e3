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
    from ray.dashboard.modules.job.common import JobSubmitRequest
    from ray.dashboard.modules.job.job_head import JobAgentSubmissionClient
except ImportError as error:
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)

os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="made-up-token")
ray._raylet.Config.initialize("")  # it read the variables on import
ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
SWITCH = "RAY_DASHBOARD_AGENT_ALLOW_NO_TOKEN"
os.environ.pop(SWITCH, None)
JOBS, HEALTH = "/api/job_agent/jobs/", "/api/local_raylet_healthz"
reached = []


class Module:
    async def idle(self, request):
        reached.append(request.path)
        return aiohttp.web.Response(status=200 if request.path == HEALTH else 418)

    routes = http_server_agent.routes
    get, post = routes.get(JOBS + "{rest:.*}")(idle), routes.post(JOBS + "{rest:.*}")(idle)
    delete, health = routes.delete(JOBS + "{rest:.*}")(idle), routes.get(HEALTH)(idle)


async def call_as_the_head(url):
    client = JobAgentSubmissionClient(url)
    calls = [
        client.submit_job_internal(JobSubmitRequest(entrypoint="true")),
        client.get_job_logs_internal("none"),
        client.stop_job_internal("none"),
        client.delete_job_internal("none"),
        client.tail_job_logs("none").__anext__(),
    ]
    reached.clear()
    await asyncio.gather(*calls, return_exceptions=True)  # each gets a 418
    await client.close()
    assert len(reached) == len(calls), reached


async def answer_with_no_token():
    agent = http_server_agent.HttpServerAgent("127.0.0.1", 0)
    await agent.start([Module()])
    url = f"http://127.0.0.1:{agent.http_port}"
    try:
        await call_as_the_head(url)
        async with agent.http_session.get(url + HEALTH) as reply:
            assert reply.status == 200
        async with agent.http_session.get(f"{url}{JOBS}none/logs") as reply:
            return reply.status, await reply.text()
    finally:
        await agent.cleanup()


status, text = asyncio.run(answer_with_no_token())
if status == 418:
    print("With RAY_AUTH_MODE=token, a node's agent answered a request that had no token.")
    sys.exit(10)
assert status == 401, status
if not hasattr(http_server_agent, "get_token_auth_middleware"):  # Ray's own cure has no switch
    assert SWITCH in text, text
    os.environ[SWITCH] = "1"
    assert asyncio.run(answer_with_no_token())[0] == 418
