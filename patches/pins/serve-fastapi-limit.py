"""Serve takes a FastAPI app with a router, where FastAPI is newer than this Ray allows.

No fix has pairs for such a Ray, since its checks run with the FastAPI that it asks for.
"""

import sys
from importlib import metadata

try:
    installed = metadata.version("fastapi")
    from packaging.requirements import Requirement
except ImportError:
    print("Serve's packages are not installed.")
    sys.exit(77)

asked = [Requirement(line) for line in metadata.requires("ray") or () if line.startswith("fastapi")]
limits = [limit for each in asked for limit in each.specifier if limit.operator.startswith("<")]
broken = [limit for limit in limits if not limit.contains(installed, prereleases=True)]
if not broken:
    sys.exit(0)

try:
    from fastapi import APIRouter, FastAPI
    from ray import serve
except ImportError as error:
    print(f"Serve cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)

app, router = FastAPI(), APIRouter()


class Greeter:
    @router.get("/")
    def greet(self):
        return "hello"


app.include_router(router)
try:
    serve.ingress(app)(Greeter)
    works = "parameters" not in app.openapi()["paths"]["/"]["get"]  # `self` must not be one
except TypeError as error:
    if "_thread.lock" not in f"{error} {error.__cause__}":
        raise
    works = False
if not works:
    print(f"@serve.ingress fails with FastAPI {installed}.")
    sys.exit(10)
