"""Pass two awkward exceptions through the wrapper that carries a task's error to its caller."""

import sys

try:
    from ray.exceptions import RAY_EXCEPTION_TYPES, RayError, RayTaskError
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


class NeedsTwoArguments(Exception):
    def __init__(self, text, code):
        super().__init__(text)  # Unpickling will pass only this one.


class ReadOnlyArgs(Exception):
    @property
    def args(self):
        return ("fixed",)


def wrap(cause):
    # Given an address, Ray does not probe for one.
    return RayTaskError("task", f"Error: {cause}", cause, proctitle="check", pid=1, ip="127.0.0.1")


sent = wrap(NeedsTwoArguments("the real reason", 1)).to_bytes()
try:
    arrived = RayError.from_bytes(sent)
    assert type(arrived) in RAY_EXCEPTION_TYPES, "an unpatched process would not know this class"
    shown = str(arrived)
except RuntimeError as error:  # The caller gets this inside a RaySystemError.
    shown = str(error)
if "the real reason" not in shown:
    print("An exception that cannot be unpickled hid the task's own error.")
    sys.exit(10)

wrapped = wrap(ReadOnlyArgs("the real reason"))
try:
    raised = wrapped.as_instanceof_cause()
except AttributeError:
    print("An exception with read-only args crashed Ray's wrapper for task errors.")
    sys.exit(10)
assert "the real reason" in str(raised)
assert isinstance(raised, ReadOnlyArgs)
