"""Send Ray Client's server a request of two chunks twice, and then another."""

import builtins
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest import mock


class StandIn(mock.MagicMock):
    def __mro_entries__(self, _):
        return ()


def decorator(*things, **_):
    return things[0] if things else decorator


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    file = Path(find_spec("ray").origin).parent / path
    if not file.exists():
        print(f"This Ray has no {path}.")
        sys.exit(20)
    module = sys.modules["loaded"] = ModuleType("loaded")
    module.__builtins__ = {**vars(builtins), "__import__": importer}
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


# The real modules take seconds to import.
FOREIGN = ("ray", "grpc")
stand_in = StandIn(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)


class Request(SimpleNamespace):
    def WhichOneof(self, _):
        return "put"


class Response:
    def __init__(self, **_):
        pass


def chunks(number):
    for index in range(2):
        put = mock.Mock(chunk_id=index, total_chunks=2, data=b"x")
        yield Request(req_id=number, put=put)


stand_in.INT32_MAX = 2**31 - 1
stand_in.RpcError = type("RpcError", (Exception,), {})
stand_in.OrderedResponseCache = load("util/client/common.py").OrderedResponseCache
module = load("util/client/server/dataservicer.py")
module.logger = mock.Mock()
module.ray_client_pb2 = mock.Mock(DataRequest=Request, DataResponse=Response)
service = mock.MagicMock()
server = module.DataServicer(service)
server._init = lambda *_: True
context = mock.Mock(invocation_metadata=lambda: [("client_id", "client")])

requests = iter([*chunks(1), *chunks(1), *chunks(2)])
answered = [response.req_id for response in server.Datapath(requests, context)]
if answered == [1, 1]:
    print("After a large request was sent again, the server refuses the next one.")
    sys.exit(10)
assert answered == [1, 1, 2], answered
assert [call[0][0] for call in service._put_object.call_args_list] == [b"xx", b"xx"]
