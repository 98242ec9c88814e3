"""Fixes of Serve, Tune, Data, errors and Ray Client take nothing away, on live clusters."""

import json
import shutil
from pathlib import Path

import pytest

from tests.fixes.workload.cluster import cluster, install, published, resolve
from tests.support.node import Node
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.long]

JOBS = Path(__file__).with_name("library_jobs.py")
RELEASES = ["2.9.3", "2.33.0"]
FIXES = [
    "data-sample-seed",
    "relative-storage-path",
    "serve-batch-model",
    "tune-restore-checkpoint",
    "unpicklable-exceptions",
]


@pytest.fixture(scope="module", params=RELEASES)
def rays(request, tmp_path_factory, tools):
    """A stock Ray and a patched one, on the packages of their own day."""
    folder = tmp_path_factory.mktemp("rays")
    stock, patched = Node(folder / "stock", tools), Node(folder / "patched", tools)
    wanted = [f"ray[data,serve,tune]=={request.param}", "setuptools", "pandas<2.2"]
    versions = resolve(stock, wanted, published(stock, request.param))
    for node in (stock, patched):
        install(node, versions)
    patched("apply", "--only", ",".join(FIXES))
    yield stock, patched
    shutil.rmtree(folder)


def outcome(job, *, nodes, driver):
    with cluster(nodes, cpus=4, dashboard=False) as box:
        box.run([driver.python, JOBS, "outcome.json", job], timeout=900)
        return json.loads((box.folder / "outcome.json").read_text())[job]


def test_a_deployment_can_keep_several_models_in_one_batch(rays):
    stock, patched = rays
    assert outcome("batch_across_models", nodes=patched, driver=stock) == {
        "split": [[2, "a"], [1, "b"], [2, "a"], [1, "c"]],
        "whole": [[4, ""]] * 4,
        "hints": 1,
    }


def test_a_bucket_with_no_scheme_is_not_taken_for_a_folder(rays):
    stock, patched = rays
    assert outcome("storage_paths", nodes=stock, driver=patched) == {
        "./here": "project/here",
        "../up": "up",
        "~/home": "home",
        "my-bucket/runs": "refused",
    }


@pytest.mark.parametrize("is_driver_patched", [True, False])
def test_an_unpicklable_error_is_still_a_ray_system_error(rays, is_driver_patched):
    nodes, driver = rays if is_driver_patched else reversed(rays)
    # Its text has the task's own error if the process that first got it is patched.
    assert outcome("unpicklable_error", nodes=nodes, driver=driver) == {
        "direct": ["RaySystemError", is_driver_patched],
        "passed on": ["RaySystemError", not is_driver_patched],
    }


def test_a_corrupt_checkpoint_ends_a_trial_that_has_no_limit_on_failures(rays):
    stock, patched = rays
    assert outcome("corrupt_checkpoint", nodes=stock, driver=patched) == ["ERROR", 10, True]


def test_with_preserve_order_a_sample_does_not_depend_on_which_actor_is_late(rays):
    _, patched = rays
    assert outcome("sample_after_actors", nodes=patched, driver=patched) is True


CLIENT = """
import ray
for number in range(5):
    with ray.init("ray://127.0.0.1:10002"):
        print(ray.get(ray.put(number)))
"""


# grpcio 1.80 reads its setting as it is imported, and today's only when it first serves.
@pytest.mark.parametrize(("release", "grpcio"), [("2.9.3", "grpcio"), ("2.33.0", "grpcio==1.80.0")])
def test_a_client_proxy_that_is_started_by_hand_serves_each_client(bare, release, grpcio):
    install(bare, resolve(bare, [f"ray[default]=={release}", grpcio, "setuptools<70", "click<8.3"]))
    bare("apply", "--only", "client-grpc-fork")
    with cluster(bare, cpus=1, dashboard=False) as box:
        options = ["--address=127.0.0.1:6379", "--host=127.0.0.1", "--port=10002"]
        log, _ = box.start([bare.python, "-m", "ray.util.client.server", *options])
        wait_for(lambda: log.exists() and "Starting Ray Client" in log.read_text(), "the proxy")
        assert box.run([bare.python, "-c", CLIENT]).stdout.split() == list("01234")
        # The handlers kill a server only now and then. Otherwise they mostly say this.
        assert "fork() handlers" not in log.read_text()
