"""How the local head and agent answer a page in Chromium that sends as few headers as it can.
Takes the agent's port, and Chromium's command. It needs the job `from-node`. No request here
starts anything: each names no entrypoint or actor."""

import asyncio
import json
import sys
from pathlib import Path

from chromium import tab

# A browser sends Sec-Fetch-* to a loopback address, and not to a name over plain HTTP.
HOSTS = ["127.0.0.1", "dashboard.test"]
AGENT_PORT = sys.argv[1]
CHROMIUM = [*sys.argv[2:], "--host-resolver-rules=MAP dashboard.test 127.0.0.1"]
REQUESTS = {
    "job": (8265, "POST", "/api/jobs/"),
    "delete": (8265, "DELETE", "/api/jobs/none"),
    "kill": (8265, "GET", "/api/actors/kill"),
    "read": (8265, "GET", "/api/jobs/from-node"),
    "agent read": (AGENT_PORT, "GET", "/api/local_raylet_healthz"),
    "agent job": (AGENT_PORT, "POST", "/api/job_agent/jobs/"),
}


async def ask(page, host, port, method, path):
    await page.call("Page.navigate", url=f"http://{host}:{port}/none")
    await page.text_with(" ")
    options = {
        "method": method,
        "referrerPolicy": "no-referrer",
        "headers": {"Accept-Language": "*"},
    }
    answer = "async reply => JSON.stringify([reply.status, await reply.text()])"
    return json.loads(await page.value(f"fetch('{path}', {json.dumps(options)}).then({answer})"))


async def main():
    async with tab(CHROMIUM) as page:
        # The Fetch standard lets a page choose this, though Chromium does not.
        await page.call("Emulation.setUserAgentOverride", userAgent="node")
        return {
            host: {case: await ask(page, host, *request) for case, request in REQUESTS.items()}
            for host in HOSTS
        }


Path("found.json").write_text(json.dumps(asyncio.run(main())))
