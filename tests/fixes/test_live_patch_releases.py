"""What Ray's patch releases cured, on live clusters: each job on stock Ray, and then patched."""

import json
from pathlib import Path

import pytest

from tests.fixes.workload.cluster import cluster, install, published, resolve

pytestmark = [pytest.mark.slow, pytest.mark.long]

JOBS = Path(__file__).with_name("live_patch_release_jobs.py")
# For each release and fix, what the fix's job gives on stock Ray, and what it gives when patched.
OUTCOMES = {
    "2.9.0": {
        "serve-json-log": ([], ["50% done"]),
        "serve-websocket-close": ("not logged", "logged"),
        "serve-downscale": ("stopped the working one", "stopped the starting one"),
        "serve-queue-deadline": ("hangs", "answered"),
        "data-split-hang": ("hangs", "ended"),
    },
    "2.49.0": {"data-empty-schema": ([], ["item"])},
    "2.58.0": {
        "data-forwarded-blocks": ("ValueError", [0, 1, 2, 3]),
        "data-nested-nulls": ("damaged", "whole"),
        "data-struct-blocks": (
            {"missing": {"a": 0, "b": None}, "late": "AssertionError"},
            {"missing": None, "late": ["a", "b", "c"]},
        ),
        "delta-column-mapping": (
            {"plain": [1], "mapped": [None], "write": "written"},
            {"plain": [1], "mapped": "NotImplementedError", "write": "NotImplementedError"},
        ),
    },
}


def outcomes(node, names):
    with cluster(node, cpus=1, dashboard=False) as box:
        if "serve-downscale" in names:
            box.start_worker(node, "--num-cpus=1")
        box.run([node.python, JOBS, "outcomes.json", *names], timeout=600)
        return json.loads((box.folder / "outcomes.json").read_text())


@pytest.mark.parametrize("release", OUTCOMES)
def test_jobs_go_wrong_on_stock_ray_and_right_when_patched(bare, release):
    expected = OUTCOMES[release]
    wanted = [f"ray[data,serve]=={release}", "setuptools"]
    if "delta-column-mapping" in expected:  # Only a later deltalake accepts such a table.
        install(bare, resolve(bare, [*wanted, "deltalake==1.6.6", "pandas<3.1"]))
    else:
        install(bare, resolve(bare, wanted, published(bare, release)))
    stock = outcomes(bare, expected)
    bare("apply", "--only", ",".join(expected))
    patched = outcomes(bare, expected)
    assert {name: (stock[name], patched[name]) for name in expected} == expected
