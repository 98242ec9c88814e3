"""Pickle a task's error whose cause has its own `__reduce__`, as Tune does for a trial."""

import sys
import traceback

try:
    from ray import cloudpickle
    from ray.exceptions import RayTaskError
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


class TwoPartError(Exception):
    def __init__(self, text, details):
        super().__init__(text)
        self.details = details

    def __reduce__(self):
        return self.__class__, (self.args[0], self.details)


def raised(cause):
    """As `ray.get` raises it. Given an address, Ray does not probe for one."""
    error = RayTaskError("task", "text", cause, proctitle="check", pid=1, ip="127.0.0.1")
    return error.as_instanceof_cause()


data = cloudpickle.dumps(raised(TwoPartError("bad batch", 7)))
try:
    error = cloudpickle.loads(data)
except TypeError:
    traceback.print_exc()
    print("A task's error cannot be unpickled, so Tuner.fit crashes on a failed Train run.")
    sys.exit(10)
assert isinstance(error, RayTaskError)
assert error.cause.details == 7
