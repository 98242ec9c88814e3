"""Where Chromium sends the local dashboard's cookie. It logs in directly, and through an HTTPS
proxy with a prefix, and then opens an application on another port of the same host.
Takes the proxy's certificate, and Chromium's command. The token is in the file `token`."""

import asyncio
import json
import ssl
import sys
from pathlib import Path

import aiohttp
from aiohttp import web
from chromium import tab, wait_for

CERTIFICATE, CHROMIUM = sys.argv[1], [*sys.argv[2:], "--ignore-certificate-errors"]
HEAD, TOKEN = "http://127.0.0.1:8265", Path("token").read_text().strip()
ADDRESSES = {"direct": f"{HEAD}/", "proxy": "https://127.0.0.1:8443/team/"}


async def application(request):
    return web.Response(text=f"Cookies: {request.headers.get('Cookie', '')}")


async def proxy(request):
    url = HEAD + request.path_qs[len("/team") :]
    options = {"headers": request.headers, "allow_redirects": False}
    async with aiohttp.request(request.method, url, **options) as reply:
        names = ("Content-Type", "Location", "Set-Cookie", "Cache-Control")
        headers = {name: reply.headers[name] for name in names if name in reply.headers}
        return web.Response(status=reply.status, body=await reply.read(), headers=headers)


async def serve(handler, port, context=None):
    runner = web.ServerRunner(web.Server(handler))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, ssl_context=context).start()


async def is_up():
    try:
        async with aiohttp.request("GET", f"{HEAD}/api/gcs_healthz") as reply:
            return reply.ok
    except aiohttp.ClientConnectionError:
        return False


async def status(method, path, **headers):
    async with aiohttp.request(method, HEAD + path, headers=headers, json={}) as reply:
        return reply.status


async def visit(page, address):
    await page.call("Network.clearBrowserCookies")
    await page.open(f"{address}#/cluster", "Log in")
    await page.enter(TOKEN)
    await page.text_with("ALIVE")
    (cookie,) = (await page.call("Network.getCookies"))["cookies"]
    found = {"cookie": cookie}
    if address == ADDRESSES["direct"]:  # some of the dashboard's links are absolute
        found["absolute"] = await page.value("fetch('/api/version').then(reply => reply.status)")
    found["application"] = await page.open("http://127.0.0.1:8000/api/predict", "Cookies:")
    return found


async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(CERTIFICATE)
    await serve(application, 8000)
    await serve(proxy, 8443, context)
    await wait_for(is_up, "the dashboard")
    async with tab(CHROMIUM) as page:
        found = {name: await visit(page, address) for name, address in ADDRESSES.items()}
        await page.call("Network.setCookie", name="ray-authentication-token", value=TOKEN, url=HEAD)
        await page.open(HEAD, "Log in")
        found["after an old login"] = await page.open("http://127.0.0.1:8000/", "Cookies:")
    cookie = found["direct"]["cookie"]
    sent, folder = "{name}={value}".format(**cookie), cookie["path"].rstrip("/")
    found["with the cookie"] = {  # a job with no entrypoint, and a kill with no actor, do nothing
        "read": await status("GET", f"{folder}/api/version", Cookie=sent),
        "job": await status("POST", f"{folder}/api/jobs/", Cookie=sent),
        "kill": await status("GET", f"{folder}/api/actors/kill", Cookie=sent),
        "as a token": await status(
            "GET", "/api/version", Authorization=f"Bearer {cookie['value']}"
        ),
    }
    return found


Path("found.json").write_text(json.dumps(asyncio.run(main())))
