"""Have the dashboard pass a WebSocket on to a module that answers 404, and read what it logs."""

import asyncio
import importlib.util
import sys
from unittest import mock

import ray

has_own_tokens = hasattr(ray._raylet, "AuthenticationTokenLoader")
if not (has_own_tokens or importlib.util.find_spec("ray._private.dashboard_token")):
    sys.exit(20)  # This Ray has no tokens.
try:
    import aiohttp.web
    from ray.dashboard.subprocesses import handle
except ImportError as error:
    if error.name == "ray.dashboard.subprocesses":
        sys.exit(20)  # This dashboard passes no request on.
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)
if not hasattr(handle.SubprocessModuleHandle, "proxy_websocket"):
    sys.exit(20)

TOKEN = "made-up-token"


async def follow_a_missing_job():
    runner = aiohttp.web.AppRunner(aiohttp.web.Application())
    await runner.setup()
    await aiohttp.web.UnixSite(runner, "module").start()
    request = mock.Mock(path_qs="/none", headers={"Authorization": f"Bearer {TOKEN}"})
    async with aiohttp.ClientSession(connector=aiohttp.UnixConnector("module")) as session:
        module = mock.AsyncMock(http_client_session=session)
        await handle.SubprocessModuleHandle.proxy_websocket(module, request)
    await runner.cleanup()


with mock.patch.object(handle, "logger") as logger:
    try:
        asyncio.run(follow_a_missing_job())
    except aiohttp.web.HTTPBadRequest:
        sys.exit(0)  # This Ray accepts the WebSocket first, and logs nothing here.
logged = str(logger.mock_calls)
assert "404" in logged, logged
if TOKEN in logged:
    print("The dashboard logged a caller's token when it refused a WebSocket.")
    sys.exit(10)
