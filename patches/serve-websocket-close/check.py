"""Let a deployment close a WebSocket, whose client has not answered yet."""

import asyncio
import inspect
import sys
from unittest import mock

try:
    from ray.serve._private import proxy
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


class Replies(mock.Mock):
    async def __aiter__(self):
        yield [{"type": "websocket.accept"}, {"type": "websocket.close", "code": 1000}]


async def messages():
    send = inspect.unwrap(proxy.HTTPProxy.send_request_to_replica)
    this = mock.MagicMock(asgi_receive_queues={}, request_timeout_s=None)
    this.proxy_asgi_receive = lambda *_: asyncio.sleep(60)
    request = mock.MagicMock(request_type="websocket", headers=[])
    request.request_object.return_value = b""
    ids = {name: "1" for name in inspect.signature(send).parameters if name.endswith("_id")}
    return [each async for each in send(this, handle=mock.Mock(), proxy_request=request, **ids)]


proxy.ProxyResponseGenerator = lambda *_, **__: Replies()
*sent, status = asyncio.run(messages())
assert [each["type"] for each in sent] == ["websocket.accept", "websocket.close"], sent
if status is None:
    print("When a deployment closes a WebSocket, the proxy sends None to the web server.")
    sys.exit(10)
assert str(status.code) == "1000", status
