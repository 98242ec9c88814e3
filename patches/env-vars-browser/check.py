"""Start the head's real HTTP server on loopback, and read a made-up job as a browser would."""

import asyncio
import importlib.util
import inspect
import os
import sys
from unittest.mock import AsyncMock, MagicMock

try:
    import ray
    from ray.dashboard import http_server_head
    from ray.dashboard.modules.job import job_head
except ImportError as error:
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)

if os.environ.get("RAY_DASHBOARD_REDACT_RUNTIME_ENV", "1").lower() not in ("1", "true"):
    print("RAY_DASHBOARD_REDACT_RUNTIME_ENV turns the hiding off here.")
    sys.exit(77)
os.environ["RAY_AUTH_MODE"] = "disabled"  # for this server: test the hiding, not the token
if hasattr(ray._raylet, "AuthenticationTokenLoader"):  # it read the variable on import
    ray._raylet.Config.initialize("")

RUNTIME_ENV = {"env_vars": {"NAME": "made-up-value"}, "pip": ["package"]}
job = MagicMock()
job.dict = job.model_dump = lambda **_: {"runtime_env": RUNTIME_ENV}
job_head.find_job_by_ids = AsyncMock(return_value=job)


class Module:
    @http_server_head.routes.get("/job/{job_or_submission_id}")
    async def job(self, request):
        return await inspect.unwrap(job_head.JobHead.get_job_info)(MagicMock(), request)


async def start_head(module):
    server_class = http_server_head.HttpServerDashboardHead
    settings = {
        "ip": "127.0.0.1",
        "http_host": "127.0.0.1",
        "http_port": 0,
        "http_port_retries": 0,
        "gcs_address": "127.0.0.1:0",
        "session_name": "check",
        "metrics": MagicMock(),
    }
    if "gcs_client" in inspect.signature(server_class).parameters:
        settings["gcs_client"] = None
    server = server_class(**settings)
    no_subprocesses = [[]] * (len(inspect.signature(server.run).parameters) - 1)
    await server.run([module], *no_subprocesses)
    return server


async def runtime_envs_for(*callers):
    head, found = await start_head(Module()), []
    url = f"http://127.0.0.1:{head.http_port}/job/any"
    for headers in callers:
        async with head.http_session.get(url, headers=headers) as reply:
            found.append((await reply.json())["runtime_env"])
    await head.runner.cleanup()
    await head.http_session.close()
    return found


NODE_JS = {"User-Agent": "node", "Accept-Language": "*", "Sec-Fetch-Mode": "cors"}
# All that a page must send when it reads its own origin over plain HTTP.
BAREST_PAGE = {"User-Agent": "node", "Accept-Language": "*"}
browsers = [{"User-Agent": "Mozilla/5.0"}, {**NODE_JS, "Sec-Fetch-Site": "same-origin"}]
for_program, for_node_js, for_barest_page, *for_browsers = asyncio.run(
    runtime_envs_for({}, NODE_JS, BAREST_PAGE, *browsers)
)
assert for_program == RUNTIME_ENV
if RUNTIME_ENV in for_browsers:
    print("The dashboard showed the values of a job's env_vars to a browser.")
    sys.exit(10)
for seen in for_browsers:
    assert seen["env_vars"]["NAME"].startswith("<redacted"), seen
    assert seen["pip"] == ["package"], seen
# Ray's own cure takes Node.js for a browser, and does not name its switch.
if not importlib.util.find_spec("ray.dashboard.runtime_env_redaction"):
    assert for_node_js == RUNTIME_ENV, for_node_js
    assert "RAY_DASHBOARD_REDACT_RUNTIME_ENV=0" in for_barest_page["env_vars"]["NAME"]
