"""Repartition no blocks, which starts no task."""

import sys
import traceback
from unittest import mock

try:
    from ray.data._internal.planner.exchange import split_repartition_task_scheduler as module
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# There is no cluster.
module.cached_remote_fn, module.ray = mock.Mock(), mock.Mock()
module.RefBundle = module.BlockEntry = mock.Mock()
task = mock.MagicMock()
task.sub_progress_bar_dict.__contains__.return_value = True
task.sub_progress_bar_dict["any"].fetch_until_complete.return_value = []
try:
    bundles, _ = module.SplitRepartitionTaskScheduler(mock.Mock()).execute([], 3, task)
except ValueError as error:
    if "not enough values to unpack" not in str(error):
        raise
    traceback.print_exc()
    print("A dataset with no rows cannot be repartitioned.")
    sys.exit(10)
assert len(bundles) in (0, 3), bundles
