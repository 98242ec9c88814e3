"""Through Ray Client, leave references in cycles, with the collector running at varied moments."""

import gc
import itertools
import json
import os
import sys
import threading
import time
from pathlib import Path

import ray

ray.init("ray://127.0.0.1:10001")
progress = [0]


def collect_at(moment):
    """Python may collect in any function. Have it do so in this thread's call of that number."""
    calls = itertools.count()
    sys.setprofile(lambda _, event, __: event == "call" and next(calls) == moment and gc.collect(0))


def work():
    gc.disable()
    for number in range(300):
        cycle = [ray.put(number)]
        cycle.append(cycle)
        del cycle
        collect_at(number)
        reference = ray.put(number)
        sys.setprofile(None)
        assert ray.get(reference) == number
        progress[0] += 1


thread = threading.Thread(target=work, daemon=True)
thread.start()
seen, since = 0, time.monotonic()
while thread.is_alive() and time.monotonic() - since < 10:
    thread.join(0.2)
    if progress[0] != seen:
        seen, since = progress[0], time.monotonic()
Path("found.json").write_text(json.dumps({"hung": thread.is_alive(), "done": progress[0]}))
os._exit(0)  # A client that hangs cannot disconnect.
