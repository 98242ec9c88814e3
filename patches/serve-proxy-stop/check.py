"""The controller kills a proxy that gives no answer, and drops one that cannot be placed."""

import logging
import sys
import traceback
from unittest import mock

try:
    from ray.exceptions import ActorUnschedulableError, GetTimeoutError
    from ray.serve._private.proxy_state import ActorProxyWrapper
except ImportError as error:
    print(f"Serve cannot be imported: {error}")
    sys.exit(77)


def is_killed(answer):
    proxy = object.__new__(ActorProxyWrapper)
    proxy._actor_handle, proxy._node_id = mock.Mock(), "node"
    with mock.patch("ray.get", side_effect=answer), mock.patch("ray.kill") as kill:
        proxy.kill()
    return kill.called


logging.disable()
try:
    killed = is_killed(GetTimeoutError("Get timed out: some object(s) not ready."))
    is_killed(ActorUnschedulableError("Its node does not exist any more."))
except (GetTimeoutError, ActorUnschedulableError):
    traceback.print_exc()
    killed = False
if not killed:
    print("Serve fails to stop a proxy that hangs, or whose node has gone.")
    sys.exit(10)
