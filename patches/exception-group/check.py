"""Pass an ExceptionGroup through the wrapper that carries a task's error to its caller."""

import builtins
import sys
import traceback

try:
    from ray.exceptions import RayTaskError
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

Group = getattr(builtins, "ExceptionGroup", None)
if not Group:
    print("This Python has no ExceptionGroup.")
    sys.exit(77)


def raised(cause):
    """As `ray.get` raises it. Given an address, Ray does not probe for one."""
    error = RayTaskError("task", "text", cause, proctitle="check", pid=1, ip="127.0.0.1")
    return error.as_instanceof_cause()


members = (KeyError("a"), OSError("b"))
try:
    error = raised(Group("two went wrong", members))
except TypeError:
    traceback.print_exc()
    print("A task's ExceptionGroup reaches its caller as a TypeError.")
    sys.exit(10)
if not isinstance(error, Group):
    print("A task's ExceptionGroup cannot be caught as one by its caller.")
    sys.exit(10)
assert isinstance(error, RayTaskError)
assert tuple(error.exceptions) == members
assert isinstance(raised(OSError(2, "plain")), OSError)
