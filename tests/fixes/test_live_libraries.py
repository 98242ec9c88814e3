"""Bugs of Serve, Data, Train and Tune on live clusters: each job on stock Ray, and then patched."""

import json
from pathlib import Path

import pytest

from tests.fixes.workload.cluster import cluster, install, published, resolve

pytestmark = [pytest.mark.slow, pytest.mark.long]

JOBS = Path(__file__).with_name("live_library_jobs.py")
SETTINGS = {
    # These shorten waits of minutes.
    "RAY_SERVE_ROUTER_RETRY_MAX_BACKOFF_S": "0.001",
    "RAY_SERVE_PROXY_HEALTH_CHECK_PERIOD_S": "0.5",
    "RAY_SERVE_PROXY_HEALTH_CHECK_TIMEOUT_S": "2",
}
# For each release and fix, what the fix's job gives on stock Ray, and what it gives when patched.
OUTCOMES = {
    "2.33.0": {
        "data-sample-seed": (False, True),
        "data-async-batches": (False, True),
        "tune-restore-checkpoint": ("AttributeError", "restored"),
        "serve-batch-model": (["a", "a", "a"], ["a", "b", "a"]),
        "serve-batch-cancelled": (408, 200),
    },
    "2.52.1": {
        "data-limit-pushdown": ([[1, 3], 8], [[1, 3, 5, 7], 4]),
        "train-print": (["('loss', 0.5)\n", ""], ["loss 0.5\n", "captured\n"]),
        "serve-router-backoff": ("hangs", "answered"),
    },
    "2.55.1": {
        "serve-proxy-stop": ("kept", "replaced"),
    },
}


def outcomes(node, names):
    with cluster(node, cpus=5, dashboard=False, settings=SETTINGS) as box:
        box.run([node.python, JOBS, "outcomes.json", *names], timeout=600)
        return json.loads((box.folder / "outcomes.json").read_text())


@pytest.mark.parametrize("release", OUTCOMES)
def test_jobs_go_wrong_on_stock_ray_and_right_when_patched(bare, release):
    expected = OUTCOMES[release]
    wanted = [f"ray[data,serve,train,tune]=={release}", "setuptools"]
    install(bare, resolve(bare, wanted, published(bare, release)))
    stock = outcomes(bare, expected)
    bare("apply", "--only", ",".join(expected))
    patched = outcomes(bare, expected)
    assert {name: (stock[name], patched[name]) for name in expected} == expected
