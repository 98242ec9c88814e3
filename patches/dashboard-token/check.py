"""Start the head's and the agent's real HTTP servers on loopback with tokens on, and one idle
route. Call them with and without the token, by hand and through Ray's own clients."""

import asyncio
import inspect
import os
import sys
from unittest.mock import MagicMock

try:
    import aiohttp.web
    import ray
    from ray.dashboard import http_server_agent, http_server_head
except ImportError as error:
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)

TOKEN = "made-up-token"
RIGHT, WRONG = f"Bearer {TOKEN}", "Bearer another"
COOKIE = f"ray-authentication-token={TOKEN}"
BROWSERS = "/ray-dashboard"
os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=TOKEN, no_proxy="127.0.0.1")
HAS_OWN_TOKENS = hasattr(ray._raylet, "AuthenticationTokenLoader")
if HAS_OWN_TOKENS:  # it read the variables on import
    ray._raylet.Config.initialize("")
    ray._raylet.AuthenticationTokenLoader.instance().reset_cache()


def add_idle_routes(routes, *paths):
    class Module:
        async def idle(self, request):
            return aiohttp.web.json_response({"logs": "idle"})

    for path in paths:
        setattr(Module, path, routes.get(path)(Module.idle))
    return Module()


async def start_head():
    module = add_idle_routes(http_server_head.routes, "/idle", "/api/gcs_healthz")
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


async def ask(server, path, headers=None, method="GET"):
    url = f"http://127.0.0.1:{server.http_port}{path}"
    async with server.http_session.request(method, url, headers=headers) as reply:
        await reply.read()
        return reply


async def expect_token(server, open_path, status_for_cookie):
    for headers, status in [
        ({}, 401),
        ({"Authorization": WRONG}, 403),
        ({"Authorization": RIGHT}, 200),
        ({"X-Ray-Authorization": RIGHT}, 200),
        ({"Authorization": WRONG, "X-Ray-Authorization": RIGHT}, 403),
        ({"Cookie": COOKIE}, status_for_cookie),
    ]:
        assert (await ask(server, "/idle", headers)).status == status, headers
    assert (await ask(server, open_path)).status == 200


async def expect_rays_own_login(head):
    browser = {"User-Agent": "Mozilla/5.0", "Authorization": RIGHT}
    cookie = (await ask(head, "/api/authenticate", browser, "POST")).headers["Set-Cookie"]
    assert {COOKIE, "HttpOnly", "SameSite=Strict"} <= set(cookie.split("; ")), cookie


async def expect_login(head):
    page = await ask(head, "/", {"Accept": "text/html"})
    assert (page.status, page.url.path, page.content_type) == (401, f"{BROWSERS}/", "text/html")
    assert (await ask(head, f"{BROWSERS}/login", {"Authorization": WRONG}, "POST")).status == 403
    for scheme in ("http", "https"):
        browser = {"Origin": f"{scheme}://localhost", "X-Ray-Authorization": RIGHT}
        reply = await ask(head, f"{BROWSERS}/login", browser, "POST")
        cookie, *flags = reply.headers["Set-Cookie"].split("; ")
        assert {"HttpOnly", "SameSite=Strict"} <= set(flags)
        assert "Path=/" not in flags
        assert ("Secure" in flags) == (scheme == "https")
    assert TOKEN not in cookie
    for method, path, sent, status in [
        ("GET", f"{BROWSERS}/idle", cookie, 200),
        ("GET", f"{BROWSERS}/idle", cookie.replace("=", "=9"), 401),
        ("POST", f"{BROWSERS}/idle", cookie, 401),
        ("GET", "/idle", cookie, 401),
    ]:
        assert (await ask(head, path, {"Cookie": sent}, method)).status == status, (method, path)
    assert "no token was sent" in (await (await ask(head, "/api/v0/nodes")).json())["msg"]


async def expect_agent_and_clients(head):
    from ray.dashboard.modules.dashboard_sdk import SubmissionClient
    from ray.dashboard.modules.job.job_head import JobAgentSubmissionClient

    paths = ["/idle", "/api/local_raylet_healthz", "/api/job_agent/jobs/{job}/logs"]
    agent = http_server_agent.HttpServerAgent("127.0.0.1", 0)
    await agent.start([add_idle_routes(http_server_agent.routes, *paths)])
    await expect_token(agent, "/api/local_raylet_healthz", 401)

    heads_client = JobAgentSubmissionClient(f"http://127.0.0.1:{agent.http_port}")
    await heads_client.get_job_logs_internal("none")
    await heads_client.close()
    await agent.cleanup()

    client = SubmissionClient(f"http://127.0.0.1:{head.http_port}")
    loop = asyncio.get_running_loop()
    assert (await loop.run_in_executor(None, client._do_request, "GET", "/idle")).ok


async def is_open():
    head = await start_head()
    try:
        if (await ask(head, "/idle")).status == 200:
            return True
        await expect_token(head, "/api/gcs_healthz", 200 if HAS_OWN_TOKENS else 401)
        if HAS_OWN_TOKENS:  # the rest is for the check of agent-token
            await expect_rays_own_login(head)
        else:
            await expect_login(head)
            await expect_agent_and_clients(head)
        return False
    finally:
        await head.runner.cleanup()
        await head.http_session.close()


if asyncio.run(is_open()):
    print("With RAY_AUTH_MODE=token, the dashboard answered a request that had no token.")
    sys.exit(10)
