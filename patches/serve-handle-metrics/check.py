"""Let a Serve handle sample its requests for an hour, while its replicas come and go."""

import sys
from unittest import mock

try:
    from ray.serve._private import router
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(router, "RouterMetricsManager"):
    sys.exit(20)  # This Ray's handles keep no samples yet.

manager = mock.Mock(metrics_store=router.InMemoryMetricsStore(), num_queued_requests=0)
manager.autoscaling_config = manager.curr_autoscaling_config = mock.Mock(look_back_period_s=30)
for now in range(0, 3600, 10):
    manager.num_requests_sent_to_replicas = {f"replica{now // 60}": 1}
    with mock.patch("time.time", return_value=float(now)):
        router.RouterMetricsManager._add_autoscaling_metrics_point(manager)
kept = sum(map(len, manager.metrics_store.data.values()))
if kept > 100:
    print(f"A handle kept {kept} samples, for a window that holds 3.")
    sys.exit(10)
assert kept >= 3, kept
