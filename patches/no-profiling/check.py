"""Call each of the head's profiling routes with a request that names no process."""

import asyncio
import inspect
import os
import sys
from unittest.mock import MagicMock

try:
    from ray.dashboard.modules.reporter import reporter_head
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


def refusals():
    """For each route, its answer, or None if it looked for the process."""
    found = {}
    for each in vars(reporter_head.ReportHead).values():
        path = getattr(each, "__route_path__", "")
        if path.endswith(("_profile", "/traceback")):
            try:
                head = object.__new__(reporter_head.ReportHead)
                found[path] = asyncio.run(inspect.unwrap(each)(head, Request()))
            except LookedForProcessError:
                found[path] = None
    assert "/worker/cpu_profile" in found
    return found


for path, response in sorted(refusals().items()):
    if response is None:
        print(f"The dashboard's {path} is on, though nobody turned it on.")
        sys.exit(10)
    assert response.status == 403, path
    assert "RAY_DASHBOARD_ENABLE_PROFILING" in response.text

os.environ["RAY_DASHBOARD_ENABLE_PROFILING"] = "1"
if hasattr(reporter_head, "RAY_DASHBOARD_ENABLE_PROFILING"):  # it read the variable on import
    reporter_head.RAY_DASHBOARD_ENABLE_PROFILING = True
assert refusals()["/worker/cpu_profile"] is None
