"""A driver whose tasks write progress bars. Its stdout is what the test looks at."""

import io
import os
import re
import sys
import time
from unittest import mock

import ray
from ray._private.ray_logging import global_worker_stdstream_dispatcher as dispatcher
from ray.experimental import tqdm_ray

CASES = {
    "trailing": [(0, "a 1\r"), (0, "a 2\r"), (0, "a done\n")],
    "leading": [(0, "\rb 1"), (0, "\rb 2"), (0, "\n")],
    "at once": [(0, "c 1\rc 2\rc done\n")],
    "crlf": [(0, "one\r\ntwo\r\nthree\r\n")],
    "split crlf": [(0, "four\r"), (0, "\n"), (0, "five\n")],
    "other worker": [(0, "final result 100%\r"), (1, "hi\n")],
    "text after a bar": [(0, "\rd 1"), (0, "careful\n"), (0, "\rd 2"), (0, "\n")],
    "shorter": [(0, "a long first frame\r"), (0, "short\n")],
    "next task": [(0, "e 100%\r:task_name:next\n"), (0, "hello\n")],
    "coloured": [(0, "\x1b[32mf 1\r\x1b[0m"), (0, "\x1b[32mf 2\r\x1b[0m"), (0, "\n")],
    "spaced": [(0, "g 1\r "), (0, "g 2\r "), (0, "\n")],
    "stray": [(0, "it said [no\r]\n")],
    "two bars": [(w, f"loading shard {n} of {w}\r") for n in (1, 2, 3) for w in (0, 1)],
    "left open": [(0, "last words\r")],
}


@ray.remote(num_cpus=0)
class Writer:
    def write(self, text):
        io.FileIO(1, "w", closefd=False).write(text.encode())
        return str(os.getpid())


def has_arrived(text, pid, batches):
    """Ray sends messages of its own too, so look for a frame of the text, from its writer."""
    frames = [frame.strip() for frame in re.split(r"[\r\n]", text) if frame.strip()] or [""]
    lines = [line for data in batches if str(data.get("pid")) == pid for line in data["lines"]]
    return any(frame in line for frame in frames for line in lines)


ray.init(address="auto")
if os.environ.get("AS_WINDOWS"):
    ray._private.worker.sys = mock.Mock(
        wraps=sys, platform="win32", stdout=sys.stdout, stderr=sys.stderr
    )
writers = [Writer.remote() for _ in range(2)]
ray.get([writer.write.remote("") for writer in writers])
if os.environ.get("WITH_RAYS_BAR"):
    rays_bar = tqdm_ray.tqdm(total=2)
    rays_bar.update(1)
    if os.environ["WITH_RAYS_BAR"] == "closed":
        rays_bar.close()
if os.environ.get("AS_CLIENT"):
    from ray.util.client.server.logservicer import StdStreamHandler

    relay = mock.Mock(put=lambda entry: print(entry.msg, end="", flush=True))
    dispatcher.remove_handler("ray_print_logs")
    StdStreamHandler(relay).register_global()
arrived = []
dispatcher.add_handler("probe", lambda data: data["is_err"] or arrived.append(data))
for name in sys.argv[1:] or CASES:
    for worker, text in [(0, f"== {name.replace(' ', '_')}\n"), *CASES[name]]:
        # "Slowly" means that each write is printed before the next is made.
        count = len(arrived)
        pid = ray.get(writers[worker].write.remote(text))
        deadline = time.time() + 60
        while not has_arrived(text, pid, arrived[count:]):
            assert time.time() < deadline
            time.sleep(0.01)
ray.shutdown()
print("== end")
