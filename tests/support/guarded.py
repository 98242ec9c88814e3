"""A release of Ray with the packages of its day, on which the security fixes are tested."""

from tests.support import needs
from tests.support.node import Node, run

PINS = {
    "2.9.3": ["--exclude-newer=2024-02-23", "setuptools", "pandas<2.2", "pyarrow<15"],
    "2.52.0": ["--exclude-newer=2025-11-22"],
}
AGENT_PORT = 20000  # of a sandbox's first node


def install(folder, tools, release):
    node = Node(folder, tools, needs.python("3.11"))
    packages = [f"ray[default,serve,data]=={release}", *PINS[release]]
    run([needs.program("uv"), "pip", "install", "--python", node.python, *packages], timeout=900)
    return node


def start(box, node):
    # On a busy machine, Serve would kill a proxy that takes five seconds to start.
    box.env.update({f"RAY_SERVE_PROXY_{kind}_CHECK_TIMEOUT_S": 120 for kind in ("READY", "HEALTH")})
    box.env["AWS_EC2_METADATA_DISABLED"] = "true"
    box.start_head(node, "--num-cpus=1", dashboard=True)
