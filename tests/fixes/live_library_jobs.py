"""The jobs of test_live_libraries.py, named for their fixes: live_library_jobs.py OUTPUT NAME..."""

import asyncio
import contextlib
import io
import json
import socket
import sys
import tempfile
import time
from pathlib import Path

import ray
import requests
from ray import serve

URL = "http://127.0.0.1:8000/"


def data_sample_seed():
    def sample():
        rows = ray.data.range(8000, override_num_blocks=4).random_sample(0.1, seed=7).take_all()
        return sorted(row["id"] for row in rows)

    first = sample()
    assert 600 < len(first) < 1000
    assert len({each % 2000 for each in first}) > len(first) / 2, "the blocks' samples are alike"
    return first == sample()


def data_limit_pushdown():
    numbers = ray.data.range(100, override_num_blocks=1)
    odd = numbers.map_batches(lambda batch: {"id": batch["id"][1::2]})
    doubled = numbers.map_batches(lambda batch: {"id": batch["id"].repeat(2)})
    return [row["id"] for row in odd.take(4)], len(doubled.limit(4).take_all())


def data_async_batches():
    class Slow:
        async def __call__(self, batch):
            await asyncio.sleep(0.5 if 0 in batch["id"] else 0.1)
            yield batch

    ray.data.DataContext.get_current().execution_options.preserve_order = True
    numbers = ray.data.range(8, override_num_blocks=1)
    rows = numbers.map_batches(Slow, batch_size=2, concurrency=1).take_all()
    return [row["id"] for row in rows] == list(range(8))


def train_print():
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    folder = Path(tempfile.mkdtemp())

    def train():
        with open(folder / "file", "w") as file:
            print("loss", 0.5, file=file)
        with contextlib.redirect_stdout(io.StringIO()) as captured:
            print("captured")
        (folder / "captured").write_text(captured.getvalue())

    DataParallelTrainer(train).fit()
    return [(folder / name).read_text() for name in ("file", "captured")]


def tune_restore_checkpoint():
    from ray import tune

    failed_to_restore = Path(tempfile.mkdtemp(), "failed")

    class Preempted(tune.Trainable):
        """It fails after its first checkpoint, and again in its first restore."""

        restored = False

        def step(self):
            assert self.restored or not self.iteration
            return {"done": self.restored}

        def save_checkpoint(self, folder):
            return {"saved": True}

        def load_checkpoint(self, checkpoint):
            if not failed_to_restore.exists():
                failed_to_restore.touch()
                raise OSError("The storage is away.")
            self.restored = checkpoint["saved"]

    run = tune.run(Preempted, checkpoint_freq=1, max_failures=2, raise_on_failed_trial=False)
    error = run.trials[0].get_pickled_error() if run.trials[0].status == "ERROR" else None
    return type(error.cause).__name__ if error else "restored"


def start_serve():
    serve.start(http_options={"request_timeout_s": 5})


def serve_batch_model():
    @serve.deployment
    class Models:
        @serve.multiplexed
        async def load(self, model_id):
            return model_id

        @serve.batch(max_batch_size=3, batch_wait_timeout_s=0.5)
        async def __call__(self, inputs):
            return [await self.load(serve.get_multiplexed_model_id())] * len(inputs)

    start_serve()
    handle = serve.run(Models.bind(), name="models", route_prefix=None)
    first = handle.options(multiplexed_model_id="a").remote(0).result()
    later = [handle.options(multiplexed_model_id=model).remote(0) for model in "ba"]
    return [first, *(each.result() for each in later)]


def serve_batch_cancelled():
    @serve.deployment
    class Echo:
        @serve.batch(max_batch_size=2, batch_wait_timeout_s=600)
        async def __call__(self, requests):
            return [await request.body() for request in requests]

    start_serve()
    serve.run(Echo.bind())
    with socket.create_connection(("127.0.0.1", 8000)) as stalled:
        stalled.sendall(b"POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 4\r\n\r\n")
        assert b"408" in stalled.recv(100)
        time.sleep(1)  # for the replica to hear of it
        return requests.post(URL, "body", timeout=30).status_code


def serve_router_backoff():
    @serve.deployment(max_ongoing_requests=1)
    async def sleep(seconds):
        await asyncio.sleep(seconds)
        return "answered"

    handle = serve.run(sleep.bind(), name="sleep", route_prefix=None)
    first = handle.remote(20)
    time.sleep(1)
    second = handle.remote(0)
    first.result()
    try:
        return second.result(timeout_s=5)
    except TimeoutError:
        return "hangs"


def serve_proxy_stop():
    @serve.deployment
    def answer():
        return "answered"

    serve.run(answer.bind())
    assert requests.get(URL, timeout=30).text == "answered"
    (proxy,) = (each for each in ray.util.list_named_actors(True) if "PROXY" in each["name"])
    blocked = ray.get_actor(**proxy)
    blocked.__ray_call__.remote(lambda _: time.sleep(3600))
    deadline = time.monotonic() + 45
    while time.monotonic() < deadline:
        with contextlib.suppress(ValueError, requests.RequestException):
            is_new = ray.get_actor(**proxy)._actor_id != blocked._actor_id
            if is_new and requests.get(URL, timeout=3).text == "answered":
                return "replaced"
        time.sleep(0.5)
    return "kept"


if __name__ == "__main__":
    output, *names = sys.argv[1:]
    ray.init("127.0.0.1:6379")
    Path(output).write_text(json.dumps({n: globals()[n.replace("-", "_")]() for n in names}))
