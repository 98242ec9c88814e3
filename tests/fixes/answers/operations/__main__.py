"""Run operations on the local cluster, and write their answers to a file as JSON.

python -m operations FILE SECONDS_FOR_EACH NAME...

It stops at an operation that takes too long, since that one's tasks may hold the CPUs for ever.
"""

import json
import logging
import signal
import sys
import time
import traceback
from pathlib import Path

import pandas as pd
import ray.data

from .registry import AbsentError, operations
from .views import failure, plain


class TooSlowError(BaseException):
    """Not an Exception, so that it is never taken for an answer."""


def give_up(*_):
    raise TooSlowError


def chained_assignment_fails():
    frame = pd.DataFrame({"n": [1], "x": [0.5]})
    try:
        frame["n"][0] = 2
    except Warning:
        return True
    return False


def connect():
    ray.init(address="auto", log_to_driver=False)
    if int(pd.__version__.partition(".")[0]) >= 3:
        assert ray.get(ray.remote(chained_assignment_fails).remote()), "see PYTHONWARNINGS"
    logging.disable(logging.ERROR)
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    context.min_parallelism = context.read_op_min_num_blocks = 1
    # A shuffle by hash starts actors at each call, so only the operations that ask for one use it.
    context.max_hash_shuffle_aggregators = 1
    if hasattr(ray.data.context, "ShuffleStrategy"):
        context.shuffle_strategy = ray.data.context.ShuffleStrategy.SORT_SHUFFLE_PULL_BASED


def main():
    path, seconds, *names = sys.argv[1:]
    connect()
    signal.signal(signal.SIGALRM, give_up)
    answers = {}
    for name in names:
        began = time.monotonic()
        signal.alarm(int(seconds))
        try:
            answers[name] = plain(operations()[name]())
        except AbsentError:
            answers[name] = "absent"
        except Exception as error:
            traceback.print_exc()
            answers[name] = failure(error)
        except TooSlowError:
            traceback.print_exc()
            break
        signal.alarm(0)
        print(f"{name} took {time.monotonic() - began:.2f} s", file=sys.stderr, flush=True)
    Path(path).write_text(json.dumps(answers))


main()
