"""Map over a pool of two stand-in actors, where the first task waits for all the others."""

import sys
import threading
import time
from concurrent import futures
from unittest import mock

try:
    from ray.util.multiprocessing import pool
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

ITEMS = list(range(6))


def wait(tasks, num_returns=1, timeout=None):
    ready = list(futures.wait(tasks, timeout, futures.FIRST_COMPLETED).done)[:num_returns]
    return ready, [task for task in tasks if task not in ready]


def is_held_up(kind):
    actors, last, waits = [futures.ThreadPoolExecutor(1) for _ in range(2)], threading.Event(), []

    def run(item):
        if item == ITEMS[0]:
            waits.append(last.wait(3))
        elif item == ITEMS[-1]:
            last.set()
        return [item]

    def submit(function, chunk, size, actor):
        time.sleep(0.01)  # The thread that collects results is waiting by then.
        return actors[actor].submit(run, next(chunk))

    results = kind(mock.Mock(_actor_pool=actors, _submit_chunk=submit), None, ITEMS, 1)
    assert sorted(results) == ITEMS
    return waits != [True]


pool.ray = mock.Mock(wait=wait, get=futures.Future.result)
for kind in (pool.OrderedIMapIterator, pool.UnorderedIMapIterator):
    if is_held_up(kind):
        print(f"In {kind.__name__}, one slow task held up the others, though an actor was free.")
        sys.exit(10)
