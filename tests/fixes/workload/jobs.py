"""Small real jobs for a running local Ray cluster, from 2.9.0 on.

python jobs.py SECONDS_FOR_EACH JOB...

The cluster needs 3 logical CPUs and a dashboard at 127.0.0.1:8265. Each job prints one line,
{"name": ..., "error": ...}, where the error is "" if it passed. Ray's output goes to stderr.
"""

import contextlib
import json
import multiprocessing
import os
import shlex
import signal
import sys
import tempfile
import time
import traceback
import urllib.error
import urllib.request
from pathlib import Path

DASHBOARD = "http://127.0.0.1:8265"
SERVE = "http://127.0.0.1:8000"
JOBS = {}


def job(function):
    """Register a job. It is called with an empty folder of its own."""
    JOBS[function.__name__] = function
    return function


def same(got, expected):
    assert got == expected, f"got {got!r}, expected {expected!r}"


def fetch(path, body=None):
    """Ask Serve. Gives the decoded answer, or the status of a refusal."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(SERVE + path, data, {"Content-Type": "application/json"})
    no_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with no_proxy.open(request, timeout=30) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        return error.code


@job
def tasks(folder):
    import numpy as np
    import ray

    @ray.remote
    def scale(array, factor):
        return array * factor

    array = ray.put(np.arange(50_000))
    results = ray.get([scale.remote(array, n) for n in range(3)])
    same([int(result[-1]) for result in results], [0, 49_999, 99_998])


@job
def actors(folder):
    import ray
    from ray.util.state import list_actors

    @ray.remote
    class Counter:
        total = 0

        def add(self, amount):
            self.total += amount
            return self.total

    counter = Counter.remote()
    same(ray.get([counter.add.remote(n) for n in (1, 2, 3)]), [1, 3, 6])
    listed = [actor.class_name for actor in list_actors(address=DASHBOARD)]
    assert any(name.endswith("Counter") for name in listed), listed


@job
def submitted_job(folder):
    from ray.job_submission import JobSubmissionClient

    (folder / "main.py").write_text(
        "import ray\nprint('answer', ray.get(ray.remote(lambda: 6 * 7).remote()))\n"
    )
    client = JobSubmissionClient(DASHBOARD)
    name = client.submit_job(
        entrypoint=f"{shlex.quote(sys.executable)} main.py",
        runtime_env={"working_dir": str(folder)},
    )
    while not client.get_job_status(name).is_terminal():
        time.sleep(0.2)
    logs = client.get_job_logs(name)
    assert client.get_job_status(name) == "SUCCEEDED", logs or client.get_job_info(name).message
    assert "answer 42" in logs, logs


@job
def data_map(folder):
    """Ray Data runs beside the dashboard. tests/fixes/answers tests what it computes."""
    import ray.data

    squares = ray.data.range(8).map(lambda row: {"id": row["id"], "text": str(row["id"] ** 2)})
    expected = [{"id": n, "text": str(n * n)} for n in range(8)]
    same(squares.to_pandas().sort_values("id").to_dict("records"), expected)


@job
def tune_trials(folder):
    import ray.train
    from ray import tune

    def trial(config):
        return {"loss": (config["x"] - 2) ** 2}

    run_config = getattr(tune, "RunConfig", ray.train.RunConfig)  # Tune has its own from 2.43
    results = tune.Tuner(
        trial,
        param_space={"x": tune.grid_search([1, 2]), "rate": tune.loguniform(0.01, 0.1)},
        tune_config=tune.TuneConfig(
            metric="loss", mode="min", max_concurrent_trials=1, reuse_actors=True
        ),
        run_config=run_config(storage_path=str(folder)),
    ).fit()
    same(results.errors, [])
    same(results.get_best_result().config["x"], 2)
    same(sorted(results.get_dataframe()["loss"]), [0, 1])


@job
def train_run(folder):
    import ray.data
    from ray import train

    if hasattr(train, "UserCallback"):  # only where Train V2 is the default
        from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
    else:
        from ray.train.data_parallel_trainer import DataParallelTrainer

    def fit_slope():
        xy = xx = 0.0
        for batch in train.get_dataset_shard("train").iter_batches(batch_size=4):
            xy += float(batch["x"] @ batch["y"])
            xx += float(batch["x"] @ batch["x"])
        with tempfile.TemporaryDirectory() as saved:
            Path(saved, "slope").write_text(str(xy / xx))
            train.report({"slope": xy / xx}, checkpoint=train.Checkpoint.from_directory(saved))

    result = DataParallelTrainer(
        fit_slope,
        datasets={"train": ray.data.from_items([{"x": n, "y": 3 * n} for n in range(8)])},
        scaling_config=train.ScalingConfig(num_workers=1),
        run_config=train.RunConfig(storage_path=str(folder)),
    ).fit()
    same(result.metrics["slope"], 3.0)
    with result.checkpoint.as_directory() as saved:
        same(Path(saved, "slope").read_text(), "3.0")


@job
def serve_plain(folder):
    from ray import serve

    @serve.deployment(ray_actor_options={"num_cpus": 0}, user_config={"factor": 2})
    class Scale:
        def reconfigure(self, config):
            self.factor = config["factor"]

        def scale(self, number):
            return number * self.factor

        async def __call__(self, request):
            return {"result": self.scale((await request.json())["number"])}

    handle = serve.run(Scale.bind(), name="plain", route_prefix="/plain")
    same(fetch("/plain", {"number": 21}), {"result": 42})
    same(handle.scale.remote(4).result(), 8)


@job
def serve_fastapi(folder):
    from fastapi import FastAPI
    from pydantic import BaseModel
    from ray import serve

    app = FastAPI()

    class Order(BaseModel):
        count: int

    @serve.deployment(ray_actor_options={"num_cpus": 0})
    @serve.ingress(app)
    class Shop:
        def __init__(self, price):
            self.price = price

        @app.get("/items/{name}")
        def item(self, name: str, count: int = 1):
            return {"name": name, "total": count * self.price}

        @app.post("/orders")
        async def order(self, order: Order) -> Order:
            return Order(count=order.count + 1)

    serve.run(Shop.bind(3), name="shop", route_prefix="/shop")
    same(fetch("/shop/items/tea?count=2"), {"name": "tea", "total": 6})
    same(fetch("/shop/orders", {"count": 1}), {"count": 2})
    same(sorted(fetch("/shop/openapi.json")["paths"]), ["/items/{name}", "/orders"])


@job
def serve_router(folder):
    from fastapi import APIRouter, Depends, FastAPI, HTTPException
    from ray import serve

    app, outer, inner = FastAPI(), APIRouter(), APIRouter(prefix="/people")

    class Greeter:
        greeting = "hello"

        @inner.get("/{name}")
        def greet(self, name: str):
            return f"{self.greeting} {name}"

    def guard(key: str = ""):
        if key != "right":
            raise HTTPException(401)

    outer.include_router(inner)
    app.include_router(outer, prefix="/v1", dependencies=[Depends(guard)])
    deployment = serve.deployment(ray_actor_options={"num_cpus": 0})(serve.ingress(app)(Greeter))
    serve.run(deployment.bind(), name="greeter", route_prefix="/greeter")
    same(fetch("/greeter/v1/people/ada?key=right"), "hello ada")
    same(fetch("/greeter/v1/people/ada?key=wrong"), 401)


def drive(names, results):
    """Run jobs as one Ray driver, until the first failure. Send each job's error, or ""."""
    os.dup2(2, 1)
    try:
        import ray

        ray.init(address="auto")
        for name in names:
            began = time.monotonic()
            with tempfile.TemporaryDirectory() as folder:
                JOBS[name](Path(folder))
            print(f"Job {name} took {time.monotonic() - began:.1f} s", flush=True)
            results.send("")
    except Exception as error:
        traceback.print_exc()
        results.send(f"{type(error).__name__}: {str(error).strip()[-400:]}")
    finally:
        # Serve outlives its driver, and a broken one would hold up the next job.
        with contextlib.suppress(Exception):
            sys.modules["ray.serve"].shutdown()
        with contextlib.suppress(Exception):
            sys.modules["ray"].shutdown()


def run_until_failure(names, seconds):
    """Yield (name, error). Jobs share a driver process, since a new one costs seconds."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    driver = multiprocessing.get_context("fork").Process(target=drive, args=(names, sender))
    driver.start()
    sender.close()
    for name in names:
        try:
            error = receiver.recv() if receiver.poll(seconds) else "no result in time"
        except EOFError:
            error = "the driver died"
        yield name, error
        if error:
            break
    if driver.is_alive():
        if error == "no result in time":
            os.kill(driver.pid, signal.SIGINT)  # shows where it hung, and lets it clean up
        driver.join(20)
        driver.kill()
    driver.join()


def main():
    seconds, *left = sys.argv[1:]
    while left:
        for name, error in run_until_failure(tuple(left), float(seconds)):
            print(json.dumps({"name": name, "error": error}), flush=True)
            left.remove(name)


if __name__ == "__main__":
    main()
