"""Interrupt a task as `ray.cancel` does, in a worker that inherited an ignored SIGINT.

A shell starts a command in that way after `&` in a script.
"""

import _thread
import signal
import sys
import time
from contextlib import suppress
from unittest import mock

try:
    from ray._private.worker import Worker
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def cancelled_task():
    _thread.interrupt_main()
    time.sleep(0.01)


def is_interrupted(handler):
    signal.signal(signal.SIGINT, handler)
    worker = mock.Mock(**{"core_worker.run_task_loop.side_effect": cancelled_task})
    try:
        with suppress(SystemExit):
            Worker.main_loop(worker)
    except KeyboardInterrupt:
        return True
    assert worker.core_worker.run_task_loop.called
    return False


assert is_interrupted(signal.default_int_handler)
assert not is_interrupted(mock.Mock()), "A handler from a setup hook must stay."
if not is_interrupted(signal.SIG_IGN):
    print("A cancelled task runs on, since its worker ignores the interrupt.")
    sys.exit(10)
