"""A method that is routed through include_router gets its `self`, and its dependencies run."""

import asyncio
import sys
from unittest import mock

try:
    from fastapi import APIRouter, Depends, FastAPI
    from ray.serve._private.http_util import make_fastapi_class_based_view
except ImportError as error:
    print(f"Serve cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)

app, router = FastAPI(), APIRouter()
guarded = []


async def guard():
    guarded.append(True)


class Greeter:
    greeting = "hello"

    @router.get("/greet")
    async def greet(self):
        return self.greeting


class Other:
    @router.get("/other")
    async def other(self):
        return "other"


async def get(path):
    send = mock.AsyncMock()
    scope = {"type": "http", "method": "GET", "path": path, "query_string": b"", "headers": []}
    await app(scope, mock.AsyncMock(return_value={"type": "http.request"}), send)
    start, body = (call.args[0] for call in send.call_args_list)
    return start["status"], body["body"]


app.include_router(router, prefix="/v1", dependencies=[Depends(guard)])
app.include_router(router, prefix="/v2")
asyncio.run(get("/v1/greet"))  # FastAPI now has the old signature in its cache
guarded.clear()
Other.other._serve_cls = Other  # as Serve marks the methods of a class that it has seen
try:
    make_fastapi_class_based_view(app, Greeter)
except ValueError as error:
    if "not in list" not in str(error):
        raise
    print("Serve fails on a router that is included twice.")
    sys.exit(10)
with mock.patch("ray.serve.get_replica_context") as context:
    context.return_value.servable_object = Greeter()
    status, body = asyncio.run(get("/v1/greet"))
if status == 422 and b'"self"' in body:
    print("A route of an included router takes `self` for a query parameter, and answers 422.")
    sys.exit(10)
assert (status, body) == (200, b'"hello"'), (status, body)
if not guarded:
    print("Serve skips the dependencies given to include_router, such as a login check.")
    sys.exit(10)
for path in ("/greet", "/v1/other"):
    assert asyncio.run(get(path))[0] == 404, path
