"""Make a Serve replica with no cluster. With tokens on, call an idle method of its gRPC server on
loopback. With TLS on, see which kind of port it asks for."""

import asyncio
import inspect
import os
import sys
from pathlib import Path
from unittest.mock import AsyncMock, MagicMock

try:
    import grpc
    import ray
    from ray.serve._private import replica
except Exception as error:
    print(f"Ray Serve cannot be imported: {error!r}.")
    sys.exit(77)

if not hasattr(replica, "add_ASGIServiceServicer_to_server"):
    sys.exit(20)  # This Ray's replicas open no such port.

from ray.serve._private.request_router.replica_wrapper import RunningReplica

os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="made-up-token", RAY_USE_TLS="0")
SWITCH = "RAY_SERVE_ALLOW_PLAIN_REPLICA_GRPC"
HAS_OWN_CURE = "# raypatch: " not in Path(replica.__file__).read_text("utf-8")  # with no switch
os.environ.pop(SWITCH, None)
os.environ.update(no_grpc_proxy="127.0.0.1")
ray._raylet.Config.initialize("")  # it read the variables on import
ray._raylet.AuthenticationTokenLoader.instance().reset_cache()
for name in ("ray", "UserCallableWrapper", "create_replica_metrics_manager", "EventLoopMonitor"):
    setattr(replica, name, MagicMock())
replica.setup_tracing = lambda **_: False


class Replica(replica.Replica):
    _configure_logger_and_profilers = _set_internal_replica_context = MagicMock()
    _maybe_start_direct_ingress_servers = AsyncMock()


def make_replica():
    names = set(inspect.signature(replica.Replica).parameters) - {"kwargs"}
    names = names or inspect.signature(replica.ReplicaBase).parameters
    return Replica(**{name: MagicMock() for name in names})


async def idle(request, context):
    return b"idle"


async def answers_with_no_token():
    server = make_replica()._server
    methods = {"Idle": grpc.unary_unary_rpc_method_handler(idle)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("check", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    router = MagicMock(_stub=None, _replica_info=MagicMock(node_ip="127.0.0.1", port=port))
    RunningReplica.stub.fget(router)
    try:
        async with router._channel as channel:
            assert await channel.unary_unary("/check/Idle")(b"") == b"idle"
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
            return await channel.unary_unary("/check/Idle")(b"") == b"idle"
    except grpc.aio.AioRpcError as error:
        if error.code() != grpc.StatusCode.UNAUTHENTICATED or channel is router._channel:
            raise
        if not (HAS_OWN_CURE or SWITCH in error.details()):
            raise
        return False
    finally:
        await server.stop(None)


class WouldListenError(Exception):
    pass


async def ignores_tls():
    Path("unused.pem").write_text("unused")
    names = ("RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT")
    os.environ.update(dict.fromkeys(names, "unused.pem"), RAY_USE_TLS="1")
    made = make_replica()
    made._server = MagicMock(start=MagicMock(side_effect=WouldListenError))
    try:
        await made._on_initialized()
    except WouldListenError:
        return not made._server.add_secure_port.called
    raise AssertionError("the replica started no server")


async def find_gap():
    if await answers_with_no_token():
        return "With RAY_AUTH_MODE=token, a replica's gRPC server answered a call with no token."
    if await ignores_tls():
        return "With RAY_USE_TLS=1, a replica opened a gRPC port without TLS."
    if not HAS_OWN_CURE:
        os.environ[SWITCH] = "1"
        assert await answers_with_no_token()
        assert await ignores_tls()
    return None


gap = asyncio.run(find_gap())
if gap:
    print(gap)
    sys.exit(10)
