"""Have the garbage collector free a reference while a request is being sent."""

import gc
import sys
import threading
from contextlib import suppress
from unittest import mock

try:
    from ray.core.generated import ray_client_pb2, ray_client_pb2_grpc
    from ray.util.client import worker as client
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

released = threading.Event()


class Server:
    def __init__(self, channel):
        pass

    def Datapath(self, requests, **_):
        for request in requests:
            if b"freed" in request.release.ids:
                released.set()
            yield ray_client_pb2.DataResponse(req_id=request.req_id)


class Reference:
    """Like Ray's own, and in a cycle, so that only the collector frees it."""

    def __init__(self):
        self.cycle = self
        worker.call_retain(b"freed")

    def __del__(self):
        worker.call_release(b"freed")


def next_id_with_a_collection():
    del worker.data_client._next_id
    Reference()
    gc.collect(0)
    return worker.data_client._next_id()


gc.disable()
ray_client_pb2_grpc.RayletDataStreamerStub = Server
client.LogstreamClient = client.Worker._connect_channel = mock.Mock()
with suppress(ImportError):
    from ray._private.authentication import authentication_token_setup

    authentication_token_setup.ensure_token_if_auth_enabled = mock.Mock()
worker = client.Worker("127.0.0.1:1")
worker.data_client._next_id = next_id_with_a_collection
call = threading.Thread(target=worker.data_client.ConnectionInfo, daemon=True)
call.start()
call.join(3)
if call.is_alive():
    print("Ray Client deadlocked when a reference was collected during a request.")
    sys.exit(10)
assert released.wait(20), "The server was never told of the freed reference."
