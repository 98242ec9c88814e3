"""How the local head and agent answer, with and without a browser's headers. Takes the agent's
port. No request here starts anything: each names no job, actor or process to act on."""

import json
import re
import sys
import time
from pathlib import Path

import requests

HEAD, AGENT = "http://127.0.0.1:8265", f"http://127.0.0.1:{sys.argv[1]}"
HEADERS = {
    "none": {},
    "Origin": {"Origin": "http://localhost"},
    "Referer": {"Referer": "http://localhost/"},
    "User-Agent": {"User-Agent": "Mozilla/5.0"},
    "Sec-Fetch-Site": {"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Mode": "cors"},
}
REQUESTS = {
    "head read": ("GET", f"{HEAD}/api/version"),
    "head upload": ("PUT", f"{HEAD}/api/packages/gcs/empty.zip"),
    "head job": ("POST", f"{HEAD}/api/jobs/"),
    "head kill": ("GET", f"{HEAD}/api/actors/kill"),
    "head profile": ("GET", f"{HEAD}/worker/traceback"),
    "agent read": ("GET", f"{AGENT}/api/local_raylet_healthz"),
    "agent job": ("POST", f"{AGENT}/api/job_agent/jobs/"),
}


def once_up(url, **params):
    deadline = time.monotonic() + 120
    while True:
        try:
            reply = requests.get(url, params)
            reply.raise_for_status()
            return reply
        except requests.RequestException:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def list_logs(glob):
    reply = requests.get(f"{HEAD}/api/v0/logs", {"node_id": node_id, "glob": glob})
    if not reply.ok:
        return [reply.status_code, reply.text]
    return [name for names in reply.json()["data"]["result"].values() for name in names]


once_up(f"{AGENT}/api/local_raylet_healthz")
(node,) = once_up(f"{HEAD}/api/v0/nodes").json()["data"]["result"]["result"]
node_id = node["node_id"]
once_up(f"{HEAD}/api/v0/logs", node_id=node_id)

found = {
    case: {
        name: requests.request(method, url, headers=headers, json={}).status_code
        for name, headers in HEADERS.items()
    }
    for case, (method, url) in REQUESTS.items()
}
(script,) = re.findall(r"static/js/main[\w.]+", requests.get(HEAD).text)
found["script"] = requests.get(f"{HEAD}/{script}").status_code
Path("ray/session_latest/beside.txt").touch()
found["glob inside"], found["glob outside"] = list_logs("raylet.o*"), list_logs("../beside.*")
Path("found.json").write_text(json.dumps(found))
