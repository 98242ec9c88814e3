"""A release of Ray with the packages of its day, on which the security fixes are tested."""

import os

from tests.support import needs
from tests.support.node import Node, run

PINS = {
    "2.9.3": ["--exclude-newer=2024-02-23", "setuptools", "pandas<2.2", "pyarrow<15"],
    "2.33.0": ["--exclude-newer=2024-07-26", "setuptools"],
    "2.47.1": ["--exclude-newer=2025-06-19"],
    "2.52.0": ["--exclude-newer=2025-11-22"],
    "2.54.0": ["--exclude-newer=2026-02-20"],
    "2.61.0": [],
}
AGENT_PORT = 20000  # of a sandbox's first node
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1600,900",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


def install(folder, tools, release, extras="default,serve,data"):
    node = Node(folder, tools, needs.python("3.11"))
    packages = [
        f"ray[{extras}]=={release}",
        *PINS[release],
        *(["pillow"] if "data" in extras else []),
    ]
    run([needs.program("uv"), "pip", "install", "--python", node.python, *packages], timeout=900)
    return node


def start(box, node, *options):
    # On a busy machine, Serve would kill a proxy that takes five seconds to start.
    box.env.update({f"RAY_SERVE_PROXY_{kind}_CHECK_TIMEOUT_S": 120 for kind in ("READY", "HEALTH")})
    box.env["AWS_EC2_METADATA_DISABLED"] = "true"
    box.env.update(RAY_raylet_start_wait_time_s=120, RAY_agent_register_timeout_ms=120_000)
    box.env["RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT"] = 120
    box.start_head(node, "--num-cpus=1", *options, dashboard=None)
