"""With tokens on, stream two words over loopback between Ray's own gRPC server and channel."""

import asyncio
import os
import sys
import traceback

import ray

if not hasattr(ray._raylet, "AuthenticationTokenLoader"):
    sys.exit(20)  # This Ray has no tokens of its own.
try:
    import grpc
    from ray._private import grpc_utils
except ImportError as error:
    print(f"gRPC cannot be imported: {error}.")
    sys.exit(77)

os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="made-up-token", RAY_USE_TLS="0")
os.environ.update(no_grpc_proxy="127.0.0.1")
ray._raylet.Config.initialize("")  # it read the variables on import
ray._raylet.AuthenticationTokenLoader.instance().reset_cache()


async def words(request, context):
    yield b"one"
    yield b"two"


async def read(channel):
    async with channel:
        try:
            return [word async for word in channel.unary_stream("/check/Words")(b"")]
        except grpc.aio.AioRpcError as error:
            return error


async def with_and_without_token():
    server = grpc_utils.create_grpc_server_with_interceptors(asynchronous=True)
    methods = {"Words": grpc.unary_stream_rpc_method_handler(words)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("check", methods)])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    with_token = await read(grpc_utils.init_grpc_channel(address, asynchronous=True))
    without = await read(grpc.aio.insecure_channel(address))
    await server.stop(None)
    return with_token, without


streamed, refusal = asyncio.run(with_and_without_token())
assert refusal.code() == grpc.StatusCode.UNAUTHENTICATED
if isinstance(streamed, Exception):
    traceback.print_exception(type(streamed), streamed, streamed.__traceback__)
    print("With tokens on, a gRPC stream, such as that of a log file, fails with the right token.")
    sys.exit(10)
assert streamed == [b"one", b"two"]
