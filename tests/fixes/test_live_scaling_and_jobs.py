"""Fixes to the autoscalers, jobs and Ray Client, on live clusters, stock and then patched."""

import shutil

import pytest

from tests.fixes.behaviour.conftest import probe
from tests.fixes.workload.cluster import cluster, install, published, resolve
from tests.support import needs
from tests.support.node import Node

pytestmark = [pytest.mark.long, pytest.mark.slow]
RELEASE = "2.44.1"
FIXES = (
    "autoscaler-lost-node",
    "autoscaler-v2-max-workers",
    "client-gc-deadlock",
    "job-list-deleted",
    "job-stale-code",
    "job-start-timeout",
    "job-working-dir-zip",
    "kuberay-v2-scale-down",
    "local-provider-deadlock",
    "pool-slow-task",
    "working-dir-dot-pattern",
)


def as_pod(name, group):
    return {"RAY_CLOUD_INSTANCE_ID": name, "RAY_NODE_TYPE_NAME": group}


def look(node):
    with cluster(node, cpus=1, dashboard=True, settings={"GRPC_ENABLE_FORK_SUPPORT": 0}) as box:
        found = probe(box, node, "job_uploads")
        found["client"] = probe(box, node, "client_garbage")
        found.update(probe(box, node, "monitor_rounds"))
    settings = {"RAY_JOB_START_TIMEOUT_SECONDS": 15}
    with cluster(node, cpus=2, dashboard=True, settings=settings) as box:
        found.update(probe(box, node, "waiting"))
    settings = {"RAY_enable_autoscaler_v2": 1, **as_pod("head", "headgroup")}
    with cluster(node, cpus=0, dashboard=False, settings=settings) as box:
        box.env.update(as_pod("worker", "workers"))
        box.start_worker(node, "--num-cpus=1")
        found.update(probe(box, node, "kuberay_rounds"))
    return found


@pytest.fixture(scope="module")
def seen(tmp_path_factory, tools):
    """For each case, what stock Ray did and what patched Ray did."""
    node = Node(tmp_path_factory.mktemp("scaling") / "venv", tools, needs.python("3.11"))
    try:
        install(node, resolve(node, [f"ray[default]=={RELEASE}"], published(node, RELEASE)))
        stock = look(node)
        node("apply", "--only", ",".join(FIXES))
        patched = look(node)
    finally:
        shutil.rmtree(node.folder)
    return {case: (stock[case], patched[case]) for case in stock}


def test_a_node_that_is_lost_after_its_set_up_is_replaced(seen):
    stock, patched = seen["spot"]
    assert stock["ready"] == 0
    assert stock["failed rounds"] >= 3
    assert patched == {"ready": 1, "failed rounds": 0, "silent": False}


def test_many_machines_on_premises_are_set_up_at_once(seen):
    stock, patched = seen["on premises"]
    assert stock["silent"]
    assert stock["ready"] < 30
    assert patched == {"ready": 30, "failed rounds": 0, "silent": False}


def test_pending_pods_go_when_the_maximum_drops(seen):
    assert seen["pending pods"] == (
        {"pods": ["one", "two"], "replicas": 2, "failed": True},
        {"pods": [], "replicas": 0, "failed": False},
    )


def test_an_idle_pod_goes_after_replicas_was_lowered(seen):
    assert seen["idle pod"] == (
        {"pods": ["worker"], "replicas": 0, "failed": True},
        {"pods": [], "replicas": 0, "failed": False},
    )


def test_a_job_runs_from_a_zip_file(seen):
    assert seen["zip"] == ("not uploaded", "zipped")


def test_a_second_job_sees_an_edit(seen):
    assert seen["edits"] == (["first", "first"], ["first", "second"])


def test_a_job_that_no_node_can_run_fails_after_the_time_that_was_set(seen):
    assert seen["too large"] == ("PENDING", "FAILED")


def test_the_pattern_for_hidden_files_leaves_the_other_files(seen):
    assert seen["dotted"] == ("FAILED", "SUCCEEDED")


def test_a_slow_task_does_not_hold_up_a_pool(seen):
    assert seen["pool"] == (False, True)


def test_jobs_can_be_listed_while_others_are_deleted(seen):
    stock, patched = seen["listings"]
    assert 500 in stock
    assert patched == [200]


def test_the_collector_does_not_hang_a_client(seen):
    stock, patched = seen["client"]
    assert stock["hung"]
    assert patched == {"hung": False, "done": 300}
