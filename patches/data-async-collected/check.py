"""Collect garbage while an async function of map_batches waits for a stream."""

import asyncio
import gc
import sys
import threading
import time
import weakref
from unittest import mock

try:
    import ray.data
    from ray.data._internal.planner import plan_udf_map_op as planner
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(ray.data, "_map_actor_context"):
    print("This Ray runs no async function.")
    sys.exit(20)

gc.freeze()  # What the imports made need not be searched.
loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
ray.data._map_actor_context = mock.Mock(udf_map_asyncio_loop=loop)
readers, waiting, batches = weakref.WeakSet(), threading.Event(), []


async def fetch(batch):
    reader = asyncio.StreamReader()
    readers.add(reader)  # A connection of asyncio also holds its reader only weakly.
    loop.call_soon(waiting.set)
    await reader.read()
    yield batch


async def start_fetch(batch):
    return fetch(batch)


async def collect_and_answer():
    gc.collect()
    for reader in readers:
        reader.feed_eof()
    return len(readers)


# Older planners hand over a coroutine that makes the user's generator.
function = fetch if hasattr(planner, "_is_async_udf") else start_fetch
transform = planner._generate_transform_fn_for_map_batches(function)
task = threading.Thread(
    target=lambda: batches.extend(transform(iter([{"id": [1]}]), mock.Mock())), daemon=True
)
task.start()
waiting.wait()
for _ in range(200):  # Until that thread waits too, its own stack may still hold the task.
    if sys._current_frames()[task.ident].f_code.co_name == "wait":
        break
    time.sleep(0.01)
if not asyncio.run_coroutine_threadsafe(collect_and_answer(), loop).result():
    print("An async map_batches that waits for a stream is collected as garbage.")
    sys.exit(10)
task.join(30)
if batches != [{"id": [1]}]:
    print(f"An async map_batches that waited for a stream gives {batches}.")
    sys.exit(10)
