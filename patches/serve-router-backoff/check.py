"""Serve's router can try more than a thousand times to place one request."""

import asyncio
import inspect
import sys
import traceback
from importlib import import_module
from unittest import mock

try:
    from ray.serve._private import router
except ImportError as error:
    print(f"Serve cannot be imported: {error}")
    sys.exit(77)

TRIES = 1100


def router_class():
    for place in ("request_router.request_router", "replica_scheduler.pow_2_scheduler"):
        try:
            module = import_module(f"ray.serve._private.{place}")
            break
        except ModuleNotFoundError:
            module = router
    return getattr(module, "RequestRouter", None) or module.PowerOfTwoChoicesReplicaScheduler


replica = mock.Mock(
    get_queue_len=mock.AsyncMock(return_value=1),
    get_queue_state=mock.AsyncMock(return_value=(1, False)),
)


class Router(router_class()):
    """With one replica, which is always busy."""

    initial_backoff_s, backoff_multiplier, max_backoff_s = 0.025, 2, 0.5
    num_routing_tasks_in_backoff = 0

    def __init__(self):
        self._replicas = {"busy": replica}
        self._loop = self._lazily_fetched_loop = asyncio.get_running_loop()

    def __getattr__(self, name):
        setattr(self, name, mock.MagicMock())
        return getattr(self, name)

    async def choose_replicas(self, *_, **__):
        return [[replica]]

    def _update_router_queue_len_gauge(self, *_, **__):
        pass


async def main():
    # The time that a replica has to say how busy it is grows with each try.
    probe = getattr(Router, "_probe_queue_lens", None) or Router.select_from_candidate_replicas
    if "backoff_index" in inspect.signature(probe).parameters:
        await probe(Router(), [replica], backoff_index=TRIES)
    # So does the pause between tries.
    if hasattr(Router, "_choose_replicas_with_backoff"):
        pauses = []

        async def sleep(seconds):
            pauses.append(seconds)

        tries = Router()._choose_replicas_with_backoff(mock.Mock())
        with mock.patch("asyncio.sleep", sleep):
            for _ in range(TRIES):
                await tries.__anext__()
        assert pauses[0] < pauses[-1] <= 1, (pauses[0], pauses[-1])


try:
    asyncio.run(main())
except OverflowError:
    traceback.print_exc()
    print("Serve's router fails on a request that has waited long for a replica.")
    sys.exit(10)
