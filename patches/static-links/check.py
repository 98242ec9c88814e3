"""Serve a made-up dashboard build on loopback, and ask for a link to a file that lies beside it."""

import asyncio
import inspect
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

os.environ.pop("RAY_DASHBOARD_BUILD_FOLLOW_SYMLINKS", None)
try:
    import aiohttp.web
    from ray.dashboard import http_server_head
except ImportError as error:
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)

static = Path("client/build/static")
static.mkdir(parents=True)
for path in (static / "app.js", static.parent / "index.html", Path("beside.txt")):
    path.write_text("text")
(static / "link.txt").symlink_to(Path("beside.txt").absolute())
http_server_head.__file__ = os.path.abspath("http_server_head.py")
http_server_head.setup_static_dir()


def link_to(source, link):
    os.symlink(os.path.abspath(source), link)


async def statuses(*names):
    app = aiohttp.web.Application()
    app.add_routes(http_server_head.routes.bound_routes())
    runner = aiohttp.web.AppRunner(app)
    await runner.setup()
    await aiohttp.web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}/static/"
    async with aiohttp.ClientSession() as session:
        found = [(await session.head(url + name)).status for name in names]
    await runner.cleanup()
    return found


own, linked = asyncio.run(statuses("app.js", "link.txt"))
assert own == 200, own
if linked == 200:
    print("The dashboard's /static followed a link out of its folder.")
    sys.exit(10)

# Some tools install each file as a link. Ray's own cure serves those only with its switch.
if "# raypatch: " in inspect.getsource(http_server_head.setup_static_dir):
    shutil.copytree("client", "links/client", copy_function=link_to)
    http_server_head.__file__ = os.path.abspath("links/http_server_head.py")
    with mock.patch.object(http_server_head.routes, "static") as serve:
        http_server_head.setup_static_dir()
        serve.assert_called_with("/static", str(static.resolve()), follow_symlinks=False)
        os.environ["RAY_DASHBOARD_BUILD_FOLLOW_SYMLINKS"] = "1"
        http_server_head.setup_static_dir()
        assert serve.call_args.kwargs["follow_symlinks"]
