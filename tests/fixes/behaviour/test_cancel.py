"""cancel-in-background, on a cluster that was started as `ray start &` in a script starts it."""

import pytest

from tests.fixes.behaviour.conftest import in_parallel, probe
from tests.support import real
from tests.support.node import Node

pytestmark = [pytest.mark.real, pytest.mark.slow, pytest.mark.long]


def frees_its_cpu(box, node):
    box.start_head(node, "--num-cpus=1", prefix=["env", "--ignore-signal=INT"])
    return probe(box, node, "cancel")


def test_a_cancelled_task_stops_only_when_patched(stock_ray, tmp_path, tools):
    patched = real.copy_whole(Node(tmp_path, tools))
    patched("apply", "--only", "cancel-in-background")
    assert in_parallel(frees_its_cpu, stock_ray, patched) == [False, True]
