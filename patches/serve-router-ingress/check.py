"""Find the route of an unknown path, where the ingress is an APIRouter."""

import importlib
import sys
import traceback

try:
    from fastapi import APIRouter
    from ray import serve
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

try:
    names = importlib.import_module(f"{serve.__name__}._private.thirdparty.get_asgi_route_name")
except ModuleNotFoundError:
    sys.exit(20)  # This Ray does not look for a request's route.

router = APIRouter()
router.add_api_route("/ping", lambda: "pong")


def route_of(path):
    found = names.get_asgi_route_name(router, {"type": "http", "method": "GET", "path": path})
    return getattr(found, "path", found)


assert route_of("/ping") == "/ping"
try:
    assert route_of("/unknown") is None
except AttributeError:
    traceback.print_exc()
    print("With an APIRouter as the ingress, an unknown path logs a traceback.")
    sys.exit(10)
