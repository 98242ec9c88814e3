"""An async function of map_batches gives every row, in order if asked, or else raises."""

import asyncio
import sys
import threading
from unittest import mock

try:
    import ray.data
    from ray.data._internal.planner import plan_udf_map_op as planner
except (ImportError, AttributeError) as error:
    print(f"Ray Data cannot be imported: {error}")
    sys.exit(77)

if not hasattr(ray.data, "_map_actor_context"):
    sys.exit(20)  # This Ray runs no async function.

loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
ray.data._map_actor_context = mock.Mock(udf_map_asyncio_loop=loop)


async def twice(batch):
    (number,) = batch["id"]
    await asyncio.sleep(0.05 if number == 0 else 0)
    yield batch
    if number < 0:
        raise ArithmeticError(number)
    yield batch


async def start_twice(batch):
    return twice(batch)


def outcome(numbers, *, in_order, turns=2000):
    """The numbers that come out, or the type of the error, or None for a hang."""
    ray.data.DataContext.get_current().execution_options.preserve_order = in_order
    # Older planners hand over a coroutine that makes the user's generator.
    function = twice if hasattr(planner, "_is_async_udf") else start_twice
    transform, found = planner._generate_transform_fn_for_map_batches(function), [None]

    def run():
        try:
            batches = transform(({"id": [int(each)]} for each in numbers), mock.Mock())
            found.append([batch["id"][0] for batch in batches])
        except Exception as error:
            found.append(type(error))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    # Counted in turns of the loop, so that a busy machine gets longer.
    for _ in range(turns):
        if thread.is_alive():
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0.005), loop).result()
    return found[-1]


def expect(found, wanted, message):
    if found != wanted:
        print(f"An async map_batches {message}: it gave {found}.")
        sys.exit(10)


expect(outcome([0, 1], in_order=True), [0, 0, 1, 1], "loses rows or their order")
expect(sorted(outcome([0, 1], in_order=False) or ()), [0, 0, 1, 1], "loses rows")
expect(outcome([1, -1], in_order=False), ArithmeticError, "hides its function's error")
expect(outcome([1, "bad"], in_order=False, turns=200), ValueError, "hides an earlier step's error")
