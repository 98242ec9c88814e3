"""Log in to the local dashboard in Chromium, with a wrong token and then that in the file `token`.
Takes a folder for screenshots, and Chromium's command."""

import asyncio
import base64
import json
import subprocess
import sys
import time
from pathlib import Path

import aiohttp

PICTURES, CHROMIUM = Path(sys.argv[1]), sys.argv[2:]


async def wait_for(look, what):
    deadline = time.monotonic() + 240
    while not (found := await look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.3)
    return found


class Page:
    """A tab, through Chromium's DevTools protocol."""

    def __init__(self, connection):
        self.connection = connection

    async def call(self, method, **params):
        await self.connection.send_json({"id": 1, "method": method, "params": params})
        while "id" not in (reply := await self.connection.receive_json()):
            pass
        return reply.get("result", {})

    async def value(self, expression):
        reply = await self.call("Runtime.evaluate", expression=expression)
        return reply.get("result", {}).get("value", "")

    async def text_with(self, words, picture):
        async def look():
            text = await self.value("document.body.innerText")
            return words in text and text

        text = await wait_for(look, words)
        data = (await self.call("Page.captureScreenshot"))["data"]
        (PICTURES / f"{picture}.png").write_bytes(base64.b64decode(data))
        return text

    async def enter(self, token):
        await self.value("document.querySelector('input').select()")
        await self.call("Input.insertText", text=token)
        await self.value("document.querySelector('button').click()")


async def log_in():
    async with aiohttp.ClientSession() as session:

        async def tabs():
            try:
                listed = await (await session.get("http://127.0.0.1:9222/json")).json()
            except aiohttp.ClientConnectionError:
                return []
            return [tab for tab in listed if tab["type"] == "page"]

        (tab,) = await wait_for(tabs, "Chromium")
        page = Page(await session.ws_connect(tab["webSocketDebuggerUrl"], max_msg_size=0))
        await page.call("Page.navigate", url="http://127.0.0.1:8265/#/jobs")
        found = {"form": await page.text_with("Log in", "form")}
        await page.enter("another")
        found["wrong"] = await page.text_with("Forbidden", "wrong")
        await page.enter(Path("token").read_text().strip())
        found["jobs"] = await page.text_with("sdk-job", "jobs")
        found["cookies"] = (await page.call("Network.getCookies"))["cookies"]
        found["seen by scripts"] = await page.value("document.cookie + location.href")
        await page.connection.send_json({"id": 1, "method": "Browser.close"})
        return found


words = [*CHROMIUM, "--remote-debugging-port=9222", "--user-data-dir=profile", "about:blank"]
with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as browser:
    try:
        Path("found.json").write_text(json.dumps(asyncio.run(log_in())))
    finally:
        browser.terminate()
