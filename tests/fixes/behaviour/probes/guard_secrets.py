"""Which of the head's pages show the made-up password that guard_clients.py put in env_vars."""

import json
from pathlib import Path

import requests

HEAD = "http://127.0.0.1:8265"
(node,) = requests.get(f"{HEAD}/api/v0/nodes").json()["data"]["result"]["result"]
PAGES = [
    "/api/jobs/",
    "/api/jobs/sdk-job",
    "/api/serve/applications/",
    "/api/v0/runtime_envs",
    *(f"/api/v0/{kind}?detail=1" for kind in ("actors", "jobs", "tasks")),
    "/logical/actors",
    f"/nodes/{node['node_id']}",
]


def pages_with(text, agent):
    replies = {page: requests.get(HEAD + page, headers={"User-Agent": agent}) for page in PAGES}
    return [page for page, reply in replies.items() if text in json.dumps(reply.json())]


logs = Path("ray/session_latest/logs").glob("runtime_env*")
found = {
    "browser": pages_with("made-up-password", "Mozilla/5.0"),
    "redacted": pages_with("<redacted", "Mozilla/5.0"),
    "program": pages_with("made-up-password", "test"),
    "logs": "".join(path.read_text() for path in logs),
}
Path("found.json").write_text(json.dumps(found))
