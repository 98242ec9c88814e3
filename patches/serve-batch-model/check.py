"""A batched method sees, for each request, the id of the model that the request named."""

import asyncio
import inspect
import os
import sys
from unittest import mock

try:
    from ray import serve
    from ray.serve import context
except ImportError as error:
    print(f"Serve cannot be imported: {error}")
    sys.exit(77)

MODELS = ["a", "b", "a", "", "b", "b", "b", "b"]


async def main():
    options = {}
    if "batch_size_fn" in inspect.signature(serve.batch).parameters:
        options["batch_size_fn"] = lambda numbers: len(numbers) + 10 * (-1 in numbers)

    @serve.batch(max_batch_size=4, batch_wait_timeout_s=0.05, **options)
    async def predict(numbers):
        await asyncio.sleep(0)
        return [(number, serve.get_multiplexed_model_id(), len(numbers)) for number in numbers]

    async def request(number, model):
        context._serve_request_context.set(context._RequestContext(multiplexed_model_id=model))
        return await predict(number)

    if options:  # A request that is too big leaves an empty batch, which must stop nothing.
        await asyncio.gather(request(-1, "a"), return_exceptions=True)
    return await asyncio.wait_for(asyncio.gather(*map(request, range(8), MODELS)), 30)


def run(switch):
    os.environ["RAY_SERVE_BATCH_BY_MODEL"] = switch
    replica = mock.Mock(_deployment_config=mock.Mock(max_ongoing_requests=100))
    with mock.patch.object(serve, "get_replica_context", return_value=replica):
        numbers, models, sizes = zip(*asyncio.run(main()))
    assert numbers == tuple(range(8)), numbers
    return list(models), sizes


models, sizes = run("1")
if models != MODELS:
    print(f"Batched requests for the models {MODELS} got {models}.")
    sys.exit(10)
assert sizes[-1] > 1, "requests for one model must still be batched"

# Ray's own cure has no switch. With ours off, a mixed batch is whole, and names no model.
assert run("0") in [(models, sizes), (["", "", "", "", *"bbbb"], (4,) * 8)]
