"""Call each of the head's profiling routes with a request that names no process."""

import asyncio
import inspect
import os
import sys
from unittest.mock import MagicMock

try:
    from ray.dashboard.modules.reporter.reporter_head import ReportHead
except ImportError as error:
    print(f"The dashboard cannot be imported: {error}.")
    sys.exit(77)

if os.environ.get("RAY_DASHBOARD_ENABLE_PROFILING", "0").lower() in ("1", "true"):
    print("RAY_DASHBOARD_ENABLE_PROFILING turns profiling on here.")
    sys.exit(77)


class LookedForProcessError(Exception):
    pass


class Request(MagicMock):
    @property
    def query(self):
        raise LookedForProcessError


handlers = {
    each.__route_path__: inspect.unwrap(each)
    for each in vars(ReportHead).values()
    if getattr(each, "__route_path__", "").endswith(("_profile", "/traceback"))
}
assert "/worker/cpu_profile" in handlers
for path, handler in sorted(handlers.items()):
    try:
        response = asyncio.run(handler(object.__new__(ReportHead), Request()))
    except LookedForProcessError:
        print(f"The dashboard's {path} is on, though nobody turned it on.")
        sys.exit(10)
    assert response.status == 403, path
    assert "RAY_DASHBOARD_ENABLE_PROFILING" in response.text
