"""Send a request to a replica that takes 0.15 s to say how long its queue is."""

import asyncio
import selectors
import sys
from unittest import mock

try:
    from ray.serve._private import router
    from ray.serve._private.common import DeploymentID
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

scheduler_class = getattr(router, "PowerOfTwoChoicesReplicaScheduler", None)
if not hasattr(scheduler_class, "choose_replica_for_query"):
    sys.exit(20)  # This Ray has the later router, which caches the lengths of queues.


class SkippingLoop(asyncio.SelectorEventLoop):
    """Its clock jumps to the next timer, so that a busy machine changes nothing."""

    now = 0.0

    def __init__(self):
        selector = selectors.DefaultSelector()
        selector.select = self.skip
        super().__init__(selector)

    def skip(self, seconds):
        self.now += seconds
        return []

    def time(self):
        return self.now


async def get_queue_state(**_):
    await asyncio.sleep(0.15)
    return 0, True


async def request():
    replica = mock.Mock(replica_id="a", multiplexed_model_ids=[], get_queue_state=get_queue_state)
    scheduler = scheduler_class(asyncio.get_running_loop(), DeploymentID("model", "app"))
    scheduler.update_replicas([replica])
    query = mock.Mock(**{"metadata.multiplexed_model_id": ""})
    assert await scheduler.choose_replica_for_query(query) is replica


router.metrics = mock.Mock()
try:
    SkippingLoop().run_until_complete(asyncio.wait_for(request(), 10))
except asyncio.TimeoutError:
    print("A request never reaches a replica that takes 0.15 s to report its queue.", flush=True)
    sys.exit(10)
