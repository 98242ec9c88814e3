"""Start the head's and the agent's real HTTP servers on loopback, with one idle route,
and see whether a browser's requests reach it."""

import asyncio
import importlib
import inspect
import os
import sys
from unittest.mock import MagicMock, call, patch

try:
    import aiohttp.web
    import ray
    from ray.dashboard import http_server_agent, http_server_head, optional_utils
except ImportError as error:
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)

SWITCH = "RAY_DASHBOARD_ALLOW_BROWSERS"
os.environ.pop(SWITCH, None)
os.environ["RAY_AUTH_MODE"] = "disabled"  # for these two servers: test the guard, not the token
if hasattr(ray._raylet, "AuthenticationTokenLoader"):  # it read the variable on import
    ray._raylet.Config.initialize("")

KILL = "/api/actors/kill"
BROWSER_HEADERS = [
    {"User-Agent": "Mozilla/5.0"},
    {"Origin": "http://localhost"},
    {"Referer": "http://localhost/"},
    {"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Mode": "cors"},
    {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors"},
]
NODE_JS = {"User-Agent": "node", "Accept-Language": "*", "Sec-Fetch-Mode": "cors"}
# All that a page must send when it reads its own origin over plain HTTP.
BAREST_PAGE = {"User-Agent": "node", "Accept-Language": "*"}
# Ray's own cure takes Node.js for a browser, and has no switch.
HAS_OWN_CURE = hasattr(optional_utils, "get_browser_request_middleware")
METHODS = ["POST", "PUT", "DELETE", "PATCH", "GET"]


def add_idle_route(routes):
    class Module:
        async def idle(self, request):
            return aiohttp.web.Response()

    for method in METHODS:
        setattr(Module, method, getattr(routes, method.lower())("/idle")(Module.idle))
    Module.kill = routes.get(KILL)(Module.idle)
    return Module()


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


async def start_agent(module):
    server = http_server_agent.HttpServerAgent("127.0.0.1", 0)
    await server.start([module])
    return server


async def find_gap(name, server, browser_methods, refusal):
    url = f"http://127.0.0.1:{server.http_port}/idle"
    async with aiohttp.ClientSession() as session:
        for method in METHODS:
            for headers in [{}, *BROWSER_HEADERS]:
                async with session.request(method, url, headers=headers) as reply:
                    expected = refusal if headers and method not in browser_methods else 200
                    if reply.status == 200 != expected:
                        return f"the {name} accepted a browser's {method} ({next(iter(headers))})"
                    assert reply.status == expected, (name, method, headers, reply.status)
    return None


def kills_on_get():
    """Whether this Ray has that route. The servers here have an idle one in its place."""
    routes = MagicMock()
    optional_utils.DashboardHeadRouteTable = routes
    try:
        importlib.import_module("ray.dashboard.modules.snapshot.snapshot_head")
    except ModuleNotFoundError:
        importlib.import_module("ray.dashboard.subprocesses.routes").SubprocessRouteTable = routes
        importlib.import_module("ray.dashboard.modules.reporter.reporter_head")
    assert routes.get.called
    return call(KILL) in routes.get.call_args_list


async def find_kill_gap(head):
    url = f"http://127.0.0.1:{head.http_port}{KILL}"
    async with head.http_session.get(url) as reply:
        assert reply.status == 200
    async with head.http_session.get(url, headers=BROWSER_HEADERS[0]) as reply:
        if reply.status != 405 and kills_on_get():
            return f"the head accepted a browser's GET {KILL}"
    return None


async def ask(server, method, path, headers):
    url = f"http://127.0.0.1:{server.http_port}{path}"
    async with server.http_session.request(method, url, headers=headers) as reply:
        return reply.status, await reply.text()


async def expect_no_more_than_browsers_refused(name, server):
    for method in METHODS:
        assert (await ask(server, method, "/idle", NODE_JS))[0] == 200, (name, method)
    assert SWITCH in (await ask(server, "DELETE", "/idle", BROWSER_HEADERS[1]))[1]
    if name == "agent":
        assert (await ask(server, "GET", "/idle", BAREST_PAGE))[0] == 403


async def stop(server):
    await server.runner.cleanup()
    await server.http_session.close()


async def main():
    gaps = []
    for name, routes, start, browser_methods, refusal in [
        ("head", http_server_head.routes, start_head, ["GET"], 405),
        ("agent", http_server_agent.routes, start_agent, [], 403),
    ]:
        module = add_idle_route(routes)
        server = await start(module)
        gaps.append(await find_gap(name, server, browser_methods, refusal))
        if name == "head" and not any(gaps):
            gaps.append(await find_kill_gap(server))
        if not (any(gaps) or HAS_OWN_CURE):
            await expect_no_more_than_browsers_refused(name, server)
            with patch.dict(os.environ, {SWITCH: "1"}):
                unguarded = await start(module)
            assert (await ask(unguarded, "DELETE", "/idle", BROWSER_HEADERS[1]))[0] == 200
            await stop(unguarded)
        await stop(server)
    return " and ".join(filter(None, gaps))


found = asyncio.run(main())
if found:
    print(f"T{found[1:]}.")
    sys.exit(10)
