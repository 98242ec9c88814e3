"""Join a cluster whose Python differs in its last number, with the setting that allows it."""

import inspect
import os
import sys

import ray
from ray._private import services, utils

SETTING = "RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL"
services.get_node_ip_address = lambda *_, **__: "127.0.0.1"
major, minor, micro = sys.version_info[:3]


def join(python, release=ray.__version__):
    address = ["this node"] * (len(inspect.signature(utils.check_version_info).parameters) > 1)
    utils.check_version_info({"ray_version": release, "python_version": python}, *address)


def is_refused(*versions):
    try:
        join(*versions)
    except RuntimeError:
        return True
    return False


near = f"{major}.{minor}.{micro + 1}"
os.environ[SETTING] = "minor"
if is_refused(near):
    print(f"Python's last number must match the head's, even with {SETTING}=minor.")
    sys.exit(10)
assert is_refused(f"{major}.{minor + 1}.{micro}")
assert is_refused(near, "1.0.0")
del os.environ[SETTING]
assert is_refused(near)
