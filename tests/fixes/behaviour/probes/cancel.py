"""Cancel a task that holds the only CPU, and see whether another can then run."""

import json
import time
from pathlib import Path

import ray

started = Path("started").resolve()


@ray.remote
def endless():
    started.touch()
    while True:
        time.sleep(0.05)


ray.init(address="auto")
task = endless.remote()
while not started.exists():
    time.sleep(0.05)
ray.cancel(task)
done, _ = ray.wait([ray.remote(lambda: None).remote()], timeout=15)
Path("found.json").write_text(json.dumps(bool(done)))
