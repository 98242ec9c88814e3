"""A batched method goes on answering after one of its callers has given up."""

import asyncio
import logging
import sys
from unittest import mock

try:
    from ray import serve
except ImportError as error:
    print(f"Serve cannot be imported: {error}")
    sys.exit(77)


async def soon(task):
    """Whether it ends, given that nothing here waits for the clock."""
    for _ in range(200):
        await asyncio.sleep(0)
    return task.done()


async def survives_a_body_that_never_comes():
    @serve.batch(max_batch_size=2, batch_wait_timeout_s=30)
    async def read(bodies):
        return [await body.get() for body in bodies]

    lost, whole = asyncio.Queue(), asyncio.Queue()
    whole.put_nowait("body")
    first = asyncio.ensure_future(read(lost))
    await soon(first)
    first.cancel()
    second = asyncio.ensure_future(read(whole))
    await soon(second)
    whole.put_nowait("body")
    asyncio.ensure_future(read(whole))  # noqa: RUF006 (in case the batch still lacks a request)
    return await soon(second) and second.result() == "body"


async def survives_the_end_of_a_cancelled_stream():
    go_on = asyncio.Event()

    @serve.batch(max_batch_size=1, batch_wait_timeout_s=0)
    async def stream(words):
        yield words
        await go_on.wait()

    async def collect(word):
        return [each async for each in stream(word)]

    first = asyncio.ensure_future(collect("first"))
    await soon(first)
    first.cancel()
    go_on.set()
    second = asyncio.ensure_future(collect("second"))
    return await soon(second) and second.result() == ["second"]


async def serves_the_others_in_a_batch():
    """The first caller gives up while its batch runs. Its answer is then an end, or an error."""
    go_on = asyncio.Event()

    @serve.batch(max_batch_size=2, batch_wait_timeout_s=30)
    async def stream(words):
        await go_on.wait()
        yield [StopIteration, words[1]]

    @serve.batch(max_batch_size=2, batch_wait_timeout_s=30)
    async def fail(words):
        await go_on.wait()
        raise KeyError

    async def collect(word):
        return [each async for each in stream(word)]

    tasks = [asyncio.ensure_future(call(word)) for call in (collect, fail) for word in "ab"]
    await soon(tasks[0])
    tasks[0].cancel()
    tasks[2].cancel()
    go_on.set()
    if not (await soon(tasks[1]) and await soon(tasks[3])) or tasks[1].exception():
        return False
    return tasks[1].result() == ["b"] and isinstance(tasks[3].exception(), KeyError)


async def main():
    return (
        await survives_a_body_that_never_comes()
        and await survives_the_end_of_a_cancelled_stream()
        and await serves_the_others_in_a_batch()
    )


logging.disable()
replica = mock.Mock(_deployment_config=mock.Mock(max_ongoing_requests=100))
with mock.patch.object(serve, "get_replica_context", return_value=replica):
    survives = asyncio.run(main())
if not survives:
    print("After one request is cancelled, a batched method answers no other.")
    sys.exit(10)
