"""The jobs of test_libraries_live.py: library_jobs.py OUTPUT NAME..."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import ray


def batch_across_models():
    from ray import serve

    @serve.deployment
    class Adapters:
        @serve.batch(max_batch_size=4, batch_wait_timeout_s=600)
        async def __call__(self, inputs):
            return [[len(inputs), serve.get_multiplexed_model_id()]] * len(inputs)

    def replies(name, settings):
        options = {"num_cpus": 0, "runtime_env": {"env_vars": settings}}
        application = Adapters.options(ray_actor_options=options).bind()
        handle = serve.run(application, name=name, route_prefix=None)
        waiting = [handle.options(multiplexed_model_id=model).remote(0) for model in "abac"]
        return [each.result() for each in waiting]

    serve.start(proxy_location="Disabled")
    found = {"split": replies("split", {})}
    found["whole"] = replies("whole", {"RAY_SERVE_BATCH_BY_MODEL": "0"})
    logs = Path(os.environ["RAY_TMPDIR"]).glob("ray/session_latest/logs/serve/*")
    found["hints"] = sum(log.read_text().count("RAY_SERVE_BATCH_BY_MODEL=0") for log in logs)
    serve.shutdown()
    return found


def storage_paths():
    from ray import train, tune

    def objective(config):
        with tempfile.TemporaryDirectory() as saved:
            Path(saved, "state").write_text("saved")
            train.report({"loss": 1}, checkpoint=train.Checkpoint.from_directory(saved))

    def saved_in(path):
        name = Path(path).name  # Ray 2.9 stages runs of one name in one folder.
        try:
            tune.Tuner(objective, run_config=train.RunConfig(name, path, verbose=0)).fit()
        except ValueError as error:
            return "refused" if "empty scheme" in str(error) else repr(error)
        (result,) = tune.Tuner.restore(f"{path}/{name}", objective).get_results()
        assert Path(result.checkpoint.path, "state").read_text() == "saved"
        return os.path.relpath(Path(result.checkpoint.path).parents[2], Path.home())

    (Path.home() / "project").mkdir()
    os.chdir(Path.home() / "project")
    return {path: saved_in(path) for path in ("./here", "../up", "~/home", "my-bucket/runs")}


def unpicklable_error():
    class NeedsTwoArguments(Exception):
        def __init__(self, text, code):
            super().__init__(text)

    @ray.remote
    def fail():
        raise NeedsTwoArguments(" ".join(["the", "real", "reason"]), 1)

    @ray.remote
    def pass_on():
        ray.get(fail.remote())

    def caught(task):
        try:
            ray.get(task.remote())
        except ray.exceptions.RaySystemError as error:
            return ["RaySystemError", "the real reason" in str(error)]
        except Exception as error:
            return [type(error).__name__, "the real reason" in str(error)]

    return {"direct": caught(fail), "passed on": caught(pass_on)}


def corrupt_checkpoint():
    from ray import tune

    tries = Path(tempfile.mkdtemp())

    class Corrupt(tune.Trainable):
        def step(self):
            assert not self.iteration
            return {}

        def save_checkpoint(self, folder):
            return {"saved": True}

        def load_checkpoint(self, checkpoint):
            (tries / str(os.getpid())).touch()
            raise OSError("The file is cut short.")

    class TooMany(tune.Stopper):
        def __call__(self, trial_id, result):
            return False

        def stop_all(self):
            return len(os.listdir(tries)) > 11

    options = {"checkpoint_freq": 1, "raise_on_failed_trial": False, "verbose": 0}
    (trial,) = tune.run(Corrupt, max_failures=-1, stop=TooMany(), **options).trials
    errors = Path(trial.error_file).read_text()
    return [trial.status, len(os.listdir(tries)), "cut short" in errors]


def sample_after_actors():
    class Late:
        def __init__(self, block):
            self.block = block

        def __call__(self, batch):
            time.sleep(2 * (batch["id"][0] // 2000 == self.block))
            return batch

    def sample(late):
        numbers = ray.data.range(8000, parallelism=4)
        pool = {"fn_constructor_args": [late], "batch_size": 2000, "concurrency": 2}
        rows = numbers.map_batches(Late, **pool).random_sample(0.1, seed=7).take_all()
        return [row["id"] for row in rows]

    ray.data.DataContext.get_current().execution_options.preserve_order = True
    first = sample(late=0)
    assert 600 < len(first) < 1000
    return first == sample(late=2)


if __name__ == "__main__":
    output, names = Path(sys.argv[1]).resolve(), sys.argv[2:]  # A job may change folder.
    ray.init("127.0.0.1:6379")
    output.write_text(json.dumps({name: globals()[name]() for name in names}))
