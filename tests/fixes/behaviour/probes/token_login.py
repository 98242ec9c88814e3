"""Log in to the local dashboard in Chromium, with a wrong token and then that in the file `token`.
Takes a folder for screenshots, and Chromium's command."""

import asyncio
import json
import sys
from pathlib import Path

from chromium import tab

PICTURES, CHROMIUM = Path(sys.argv[1]), sys.argv[2:]


async def log_in():
    async with tab(CHROMIUM) as page:
        found = {
            "form": await page.open("http://127.0.0.1:8265/#/jobs", "Log in", PICTURES / "form.png")
        }
        await page.enter("another")
        found["wrong"] = await page.text_with("Forbidden", PICTURES / "wrong.png")
        await page.enter(Path("token").read_text().strip())
        found["jobs"] = await page.text_with("sdk-job", PICTURES / "jobs.png")
        found["log"] = await page.open(
            "http://127.0.0.1:8265/#/jobs/sdk-job", "words from an upload", PICTURES / "log.png"
        )
        found["cookies"] = (await page.call("Network.getCookies"))["cookies"]
        found["seen by scripts"] = await page.value("document.cookie + location.href")
        return found


Path("found.json").write_text(json.dumps(asyncio.run(log_in())))
