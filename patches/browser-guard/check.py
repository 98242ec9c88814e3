"""Start the head's and the agent's real HTTP servers on loopback, with one idle route,
and see whether a browser's requests reach it."""

import asyncio
import importlib
import inspect
import os
import sys
from unittest.mock import MagicMock, call

try:
    import aiohttp.web
    import ray
    from ray.dashboard import http_server_agent, http_server_head, optional_utils
except ImportError as error:
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)

os.environ["RAY_AUTH_MODE"] = "disabled"  # for these two servers: test the guard, not the token
if hasattr(ray._raylet, "AuthenticationTokenLoader"):  # it read the variable on import
    ray._raylet.Config.initialize("")

KILL = "/api/actors/kill"
BROWSER_HEADERS = [
    {"User-Agent": "Mozilla/5.0"},
    {"Origin": "http://localhost"},
    {"Referer": "http://localhost/"},
    {"Sec-Fetch-Mode": "cors"},
    {"Sec-Fetch-Site": "same-origin"},
    {"Access-Control-Request-Method": "POST"},
]
METHODS = ["POST", "PUT", "DELETE", "PATCH", "GET"]


def add_idle_route(routes):
    class Module:
        async def idle(self, request):
            return aiohttp.web.Response()

    for method in METHODS:
        setattr(Module, method, getattr(routes, method.lower())("/idle")(Module.idle))
    Module.kill = routes.get(KILL)(Module.idle)
    return Module()


async def start_head():
    module = add_idle_route(http_server_head.routes)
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


async def start_agent():
    server = http_server_agent.HttpServerAgent("127.0.0.1", 0)
    await server.start([add_idle_route(http_server_agent.routes)])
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


async def main():
    gaps = []
    for name, start, browser_methods, refusal in [
        ("head", start_head, ["GET"], 405),
        ("agent", start_agent, [], 403),
    ]:
        server = await start()
        gaps.append(await find_gap(name, server, browser_methods, refusal))
        if name == "head" and not any(gaps):
            gaps.append(await find_kill_gap(server))
        await server.runner.cleanup()
        await server.http_session.close()
    return " and ".join(filter(None, gaps))


found = asyncio.run(main())
if found:
    print(f"T{found[1:]}.")
    sys.exit(10)
