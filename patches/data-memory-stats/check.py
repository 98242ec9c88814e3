"""Run a plan, on a cluster whose raylet gives no memory statistics."""

import sys
from unittest import mock

try:
    import ray.data
    from ray.data._internal.stats import DatasetStats
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

planning = sys.modules.get("ray.data._internal.plan")
if not hasattr(getattr(planning, "ExecutionPlan", None), "_optimize"):
    sys.exit(20)  # This Ray has no plan of stages.


class NoAnswerError(Exception):
    pass


stats = mock.Mock(DatasetStats, extra_metrics={}, parents=[])
plan = mock.MagicMock(_stages_before_snapshot=[], _stages_after_snapshot=[])
plan.has_computed_output.return_value = plan._run_with_new_execution_backend.return_value = False
plan._optimize.return_value = (mock.sentinel.blocks, stats, [])
ray.available_resources, ray.get_runtime_context = mock.Mock(), mock.Mock()
planning.get_state_from_address = mock.Mock()
planning.get_memory_info_reply = mock.Mock(side_effect=NoAnswerError("Deadline Exceeded"))
try:
    blocks = planning.ExecutionPlan.execute(plan)
except NoAnswerError:
    print("A dataset that has run fails if a raylet gives no memory statistics.")
    sys.exit(10)
assert blocks is mock.sentinel.blocks, blocks
