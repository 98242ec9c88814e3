"""How the local head and agents answer each way of giving a token, which is in the file `token`.
Takes the agents' ports. No request here starts anything: a job with no entrypoint is rejected."""

import json
import sys
import time
from pathlib import Path

import requests

HEAD, TOKEN = "http://127.0.0.1:8265", Path("token").read_text().strip()
AGENTS = [f"http://127.0.0.1:{port}" for port in sys.argv[1:]]
HEADERS = {
    "none": {},
    "wrong": {"Authorization": "Bearer another"},
    "right": {"Authorization": f"Bearer {TOKEN}"},
    "second header": {"X-Ray-Authorization": f"Bearer {TOKEN}"},
    "cookie": {"Cookie": f"ray-authentication-token={TOKEN}"},
}


def statuses(method, url):
    return {
        name: requests.request(method, url, headers=headers, json={}).status_code
        for name, headers in HEADERS.items()
    }


def health(url):
    deadline = time.monotonic() + 240
    while True:
        try:
            return requests.get(url).status_code
        except requests.ConnectionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


probes = [f"{HEAD}/api/gcs_healthz", *(f"{agent}/api/local_raylet_healthz" for agent in AGENTS)]
found = {
    "health": list(map(health, probes)),
    "head read": statuses("GET", f"{HEAD}/api/version"),
    "head job": statuses("POST", f"{HEAD}/api/jobs/"),
    "agent read": [statuses("GET", f"{agent}/logs/raylet.out") for agent in AGENTS],
    "agent job": [statuses("POST", f"{agent}/api/job_agent/jobs/") for agent in AGENTS],
}
Path("found.json").write_text(json.dumps(found))
