"""Run a step of the executor, while only garbage refers to a task that was cancelled.

A task that missed its interrupt waits, with its CPU, until its generator is deleted.
"""

import gc
import sys
import time
import weakref
from contextlib import suppress
from unittest import mock

try:
    import ray
    from ray.data._internal.execution import streaming_executor_state as state
    from ray.data._internal.execution.interfaces.physical_operator import MetadataOpTask
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(MetadataOpTask, "_cancel"):
    print("This Ray leaves no cancelled task behind: it waits for each.")
    sys.exit(20)


class WaitedError(Exception):
    pass


def run_a_step():
    operator = mock.MagicMock(**{"get_active_tasks.return_value": [mock.MagicMock()]})
    function = state.process_completed_tasks
    others = [mock.MagicMock() for _ in range(function.__code__.co_argcount - 1)]
    with suppress(WaitedError):
        function({operator: mock.MagicMock()}, *others)
    assert ray.wait.called


ray.cancel, ray.wait = mock.Mock(), mock.Mock(side_effect=WaitedError)
gc.disable()
task = MetadataOpTask(0, mock.Mock(), print)
task._cancel(force=False)
assert ray.cancel.called
task.cycle = task  # as the traceback of a failed job makes one
left = weakref.ref(task)
del task
run_a_step()
assert left(), "A collection costs time, so it must wait until a task is overdue."
with mock.patch("time.monotonic", return_value=time.monotonic() + 60):
    run_a_step()
if left():
    print("A cancelled task is kept until Python happens to collect garbage.")
    sys.exit(10)
