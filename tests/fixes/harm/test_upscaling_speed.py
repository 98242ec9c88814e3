"""upscaling-speed-zero asks no more of the autoscaler's config than stock Ray does."""

import pytest

from tests.fixes.workload.cluster import install, published, resolve

pytestmark = [pytest.mark.slow, pytest.mark.long]

RELEASE = "2.40.0"
RECONCILE = """
from unittest import mock
from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
from ray.autoscaler.v2.instance_manager.instance_manager import InstanceManager
from ray.autoscaler.v2.instance_manager.instance_storage import InstanceStorage
from ray.autoscaler.v2.instance_manager.reconciler import Reconciler
from ray.autoscaler.v2.instance_manager.storage import InMemoryStorage
from ray.autoscaler.v2.scheduler import SchedulingReply
from ray.core.generated.autoscaler_pb2 import ClusterResourceState

config = mock.MagicMock(spec=AutoscalingConfig)
del config.get_config
config.get_upscaling_speed.return_value = 0.0
config.get_max_concurrent_launches.return_value = 10
scheduler = mock.Mock(**{"schedule.return_value": SchedulingReply()})
Reconciler.reconcile(
    InstanceManager(InstanceStorage("cluster", InMemoryStorage()), []),
    scheduler=scheduler,
    cloud_provider=mock.Mock(),
    ray_cluster_resource_state=ClusterResourceState(),
    non_terminated_cloud_instances={},
    autoscaling_config=config,
)
print(scheduler.schedule.call_count, scheduler.never_launch is True)
"""


def test_the_reconciler_takes_a_config_with_no_get_config(bare, sandbox):
    install(bare, resolve(bare, [f"ray[default]=={RELEASE}"], published(bare, RELEASE)))
    assert sandbox.run([bare.python, "-c", RECONCILE]).stdout == "1 False\n"
    bare("apply", "--only", "upscaling-speed-zero")
    assert sandbox.run([bare.python, "-c", RECONCILE]).stdout == "1 False\n"
