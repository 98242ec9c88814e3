"""Finish the set-up of a node that the cloud has deleted, and so has no address for."""

import collections
import logging
import sys
from unittest import mock

try:
    from ray.autoscaler._private.autoscaler import StandardAutoscaler
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

ADDRESSES = {"alive": "127.0.0.2"}

logging.disable()
autoscaler = mock.Mock(num_successful_updates=collections.Counter())
autoscaler.provider.internal_ip = ADDRESSES.__getitem__
autoscaler.non_terminated_nodes.worker_ids = list(ADDRESSES)
finished = mock.Mock(exitcode=0, is_alive=lambda: False)
autoscaler.updaters = {"deleted": finished, "alive": finished}

for _ in range(3):
    try:
        StandardAutoscaler.process_completed_updates(autoscaler)
        break
    except KeyError as error:
        if error.args != ("deleted",):
            raise
else:
    print("A node was deleted after its set-up, and the autoscaler failed in every later round.")
    sys.exit(10)
assert not autoscaler.updaters
autoscaler.load_metrics.mark_active.assert_called_once_with("127.0.0.2")
