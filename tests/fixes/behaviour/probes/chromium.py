"""For other probes: a tab in Chromium, through its DevTools protocol."""

import asyncio
import base64
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp


async def wait_for(look, what):
    deadline = time.monotonic() + 240
    while not (found := await look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.3)
    return found


class Page:
    def __init__(self, connection):
        self.connection = connection

    async def call(self, method, **params):
        await self.connection.send_json({"id": 1, "method": method, "params": params})
        while "id" not in (reply := await self.connection.receive_json()):
            pass
        return reply.get("result", {})

    async def value(self, expression):
        reply = await self.call("Runtime.evaluate", expression=expression, awaitPromise=True)
        return reply.get("result", {}).get("value", "")

    async def text_with(self, words, picture=None):
        async def look():
            text = await self.value("document.body.innerText")
            return words in text and text

        text = await wait_for(look, words)
        if picture:
            data = (await self.call("Page.captureScreenshot"))["data"]
            Path(picture).write_bytes(base64.b64decode(data))
        return text

    async def open(self, url, words, picture=None):
        await self.call("Page.navigate", url=url)
        return await self.text_with(words, picture)

    async def enter(self, token):
        await self.value("document.querySelector('input').select()")
        await self.call("Input.insertText", text=token)
        await self.value("document.querySelector('button').click()")


@asynccontextmanager
async def tab(command):
    profile = f"--user-data-dir={tempfile.mkdtemp()}"
    words = [*command, "--remote-debugging-port=9222", profile, "about:blank"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as browser:
        try:
            async with aiohttp.ClientSession() as session:

                async def tabs():
                    try:
                        listed = await (await session.get("http://127.0.0.1:9222/json")).json()
                    except aiohttp.ClientConnectionError:
                        return []
                    return [each for each in listed if each["type"] == "page"]

                (first,) = await wait_for(tabs, "Chromium")
                page = Page(await session.ws_connect(first["webSocketDebuggerUrl"], max_msg_size=0))
                yield page
                await page.connection.send_json({"id": 1, "method": "Browser.close"})
        finally:
            browser.terminate()
