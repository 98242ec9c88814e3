"""A tiny job for each library, written as its manual teaches. They run as the workload's do.

python -m tests.fixes.libraries.jobs SECONDS_FOR_EACH JOB...

Each new worker costs seconds of imports, so a job starts as few as prove its point.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fixes.workload.jobs import JOBS, job, main, same

CPUS = 6


def ray_is_at_least(*release):
    import ray

    return tuple(map(int, ray.__version__.split(".")[:2])) >= release


def search(folder, searcher):
    """Look for the least x. Trial four fails halfway, Ctrl-C ends the run, and it is restored."""
    import ray.train
    from ray import tune

    api = tune if ray_is_at_least(2, 43) else ray.train

    def objective(config):
        if checkpoint := api.get_checkpoint():
            with checkpoint.as_directory() as saved:
                api.report({"loss": float(Path(saved, "x").read_text()), "resumed": True})
            return
        with tempfile.TemporaryDirectory() as saved:
            Path(saved, "x").write_text(str(float(config["x"])))
            api.report({"loss": 1.0}, checkpoint=api.Checkpoint.from_directory(saved))
        with open(folder / "tried", "a") as stream:
            print(float(config["x"]), file=stream)
        if len((folder / "tried").read_text().split()) == 4:
            raise RuntimeError("This trial fails on purpose.")
        api.report({"loss": config["x"], "resumed": False})

    class Interrupt(tune.Callback):
        def on_trial_error(self, **_):
            os.kill(os.getpid(), signal.SIGINT)

    settings = {"num_samples": 9, "max_concurrent_trials": 1, "reuse_actors": True}
    first = tune.Tuner(
        objective,
        param_space={"x": tune.uniform(0, 1)},
        tune_config=tune.TuneConfig(metric="loss", mode="min", search_alg=searcher, **settings),
        run_config=api.RunConfig("search", str(folder), callbacks=[Interrupt()], verbose=0),
    ).fit()
    same(first.num_errors, 1)
    assert len(first) < 7, "the first run was not interrupted"
    results = tune.Tuner.restore(str(folder / "search"), objective, resume_errored=True).fit()
    tried = list(map(float, (folder / "tried").read_text().split()))
    same(results.num_errors, 0)
    same(sorted(result.metrics["loss"] for result in results), sorted(tried))
    same([each.config["x"] for each in results if each.metrics["resumed"]], [tried[3]])
    same(results.get_best_result().config["x"], min(tried))
    assert len(tried) > 5, f"the restored search did not go on: {tried}"
    assert statistics.median(tried[5:]) < 0.5, f"the search went the wrong way: {tried}"


def first_points():
    return [{"x": x} for x in (0.9, 0.3, 0.7, 0.2, 0.8)]


@job
def tune_optuna(folder):
    from optuna.distributions import FloatDistribution
    from optuna.samplers import TPESampler
    from ray.tune.search.optuna import OptunaSearch

    sampler = TPESampler(n_startup_trials=3, seed=1)
    search(folder, OptunaSearch(sampler=sampler, points_to_evaluate=first_points()))
    warmed = OptunaSearch({"x": FloatDistribution(0, 1)}, "loss", "min")
    warmed.add_evaluated_point({"x": 0.25}, 1.0, error=True)
    warmed.add_evaluated_point({"x": 0.75}, 2.0)
    assert warmed._ot_study.best_params == {"x": 0.75}


@job
def tune_hyperopt(folder):
    from ray.tune.search.hyperopt import HyperOptSearch

    settings = {"n_initial_points": 3, "random_state_seed": 1}
    search(folder, HyperOptSearch(points_to_evaluate=first_points(), **settings))


@job
def tune_bayesopt(folder):
    from ray.tune.search.bayesopt import BayesOptSearch

    utility = {"kind": "ucb", "kappa": 2.5, "xi": 0.0}
    settings = {"utility_kwargs": utility, "random_search_steps": 2}
    search(folder, BayesOptSearch(points_to_evaluate=first_points(), **settings))


@job
def tune_ax(folder):
    from ray.tune.search.ax import AxSearch

    search(folder, AxSearch(points_to_evaluate=first_points(), random_seed=1))


@job
def relative_storage_path(folder):
    import ray.train
    from ray import tune

    api = tune if ray_is_at_least(2, 43) else ray.train

    def objective(config):
        with tempfile.TemporaryDirectory() as saved:
            Path(saved, "state").write_text("saved")
            api.report({"loss": 1}, checkpoint=api.Checkpoint.from_directory(saved))

    before = os.getcwd()
    os.chdir(folder)
    try:
        tune.Tuner(objective, run_config=api.RunConfig("run", "./runs", verbose=0)).fit()
        (result,) = tune.Tuner.restore("./runs/run", objective).get_results()
        if ray_is_at_least(2, 51):  # Train V2 looks at the path in another process
            from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

            config = ray.train.RunConfig("train", "./runs")
            trained = DataParallelTrainer(lambda: None, run_config=config).fit()
            same(Path(trained.path), folder / "runs" / "train")
    finally:
        os.chdir(before)
    same(Path(result.checkpoint.path).parents[1], folder / "runs" / "run")
    same(Path(result.checkpoint.path, "state").read_text(), "saved")


@job
def train_torch(folder):
    """The worker fails after one of two steps, and its successor goes on from the checkpoint."""
    import ray.train
    import torch
    from ray.train.torch import TorchTrainer, prepare_model

    def loop():
        model, done = torch.nn.Linear(1, 1, bias=False), 0
        torch.nn.init.zeros_(model.weight)
        if checkpoint := ray.train.get_checkpoint():
            with checkpoint.as_directory() as saved:
                weights, done = torch.load(f"{saved}/state.pt")
            model.load_state_dict(weights)
        model = prepare_model(model)
        ((model(torch.ones(1)) - 8) ** 2).sum().backward()
        with torch.no_grad():  # torch.optim would import the compiler, which takes seconds
            model.weight -= 0.25 * model.weight.grad
        with tempfile.TemporaryDirectory() as saved:
            torch.save((model.state_dict(), done + 1), f"{saved}/state.pt")
            checkpoint = ray.train.Checkpoint.from_directory(saved)
            ray.train.report({"steps": done + 1}, checkpoint=checkpoint)
        if not done:
            raise RuntimeError("This worker fails on purpose.")

    retries = ray.train.FailureConfig(max_failures=1)
    result = TorchTrainer(
        loop,
        scaling_config=ray.train.ScalingConfig(num_workers=1),
        run_config=ray.train.RunConfig("torch", str(folder), failure_config=retries),
    ).fit()
    same(result.metrics["steps"], 2)
    with result.checkpoint.as_directory() as saved:
        same(torch.load(f"{saved}/state.pt")[0]["weight"].item(), 6.0)


@job
def torch_checkpoint(folder):
    import torch
    from ray.train.torch import TorchCheckpoint

    model, row = torch.nn.Linear(2, 1), torch.ones(2)
    whole = TorchCheckpoint.from_model(model).get_model()
    filled = TorchCheckpoint.from_state_dict(model.state_dict()).get_model(torch.nn.Linear(2, 1))
    same([whole(row).item(), filled(row).item()], [model(row).item()] * 2)


def table():
    import pandas as pd

    return pd.DataFrame({"x": [float(n % 20) for n in range(200)]}).eval("y = (x > 9) * 1.0")


def boost(folder, trainer, checkpoint, params, loop):
    """Two workers take a model from two rounds to five. Gives the last checkpoint.

    Before Train V2, which is the default from 2.51, the trainer had the loop built in.
    """
    import ray.data
    import ray.train

    settings = {
        "datasets": {"train": ray.data.from_pandas([table()[:100], table()[100:]])},
        "scaling_config": ray.train.ScalingConfig(num_workers=2),
        "run_config": ray.train.RunConfig("boost", str(folder)),
    }
    if ray_is_at_least(2, 51):
        return trainer(loop, **settings).fit().checkpoint
    built_in = {"label_column": "y", "params": params, "num_boost_round": 5}
    return trainer(resume_from_checkpoint=checkpoint, **built_in, **settings).fit().checkpoint


@job
def train_xgboost(folder):
    import ray.train
    import xgboost
    from ray.train.xgboost import XGBoostTrainer

    params = {"objective": "reg:squarederror", "eta": 0.5, "tree_method": "hist"}
    rows = xgboost.DMatrix(table()[["x"]], table()["y"])
    for name in ("model.json", "model.ubj"):  # releases differ
        xgboost.train(params, rows, 2).save_model(folder / name)
    checkpoint = ray.train.Checkpoint.from_directory(folder)

    def loop():
        from ray.train.xgboost import RayTrainReportCallback as Report

        shard = ray.train.get_dataset_shard("train").materialize().to_pandas()
        rows = xgboost.DMatrix(shard[["x"]], shard["y"])
        start = Report.get_model(checkpoint)
        xgboost.train(
            params, rows, 3, evals=[(rows, "train")], xgb_model=start, callbacks=[Report()]
        )

    last = boost(folder / "runs", XGBoostTrainer, checkpoint, params, loop)
    model = xgboost.Booster(model_file=next(Path(last.path).glob("model.*")))
    same(model.num_boosted_rounds(), 5)
    same(model.predict(rows).round().tolist(), table()["y"].tolist())
    # Each tree saw the rows of both workers.
    same(model.trees_to_dataframe().query("Node == 0")["Cover"].tolist(), [200] * 5)


@job
def train_lightgbm(folder):
    import lightgbm
    import ray.train
    from ray.train.lightgbm import LightGBMCheckpoint, LightGBMTrainer

    params = {"objective": "regression", "learning_rate": 0.5, "verbosity": -1}
    rows = lightgbm.Dataset(table()[["x"]], table()["y"])
    checkpoint = LightGBMCheckpoint.from_model(lightgbm.train(params, rows, 2))

    def loop():
        from ray.train.lightgbm import RayTrainReportCallback as Report
        from ray.train.lightgbm import get_network_params

        shard = ray.train.get_dataset_shard("train").materialize().to_pandas()
        rows = lightgbm.Dataset(shard[["x"]], shard["y"])
        shared = {**params, "tree_learner": "data_parallel", **get_network_params()}
        start = Report.get_model(checkpoint)
        lightgbm.train(shared, rows, 3, [rows], init_model=start, callbacks=[Report()])

    last = boost(folder, LightGBMTrainer, checkpoint, params, loop)
    model = LightGBMCheckpoint(last.path).get_model()
    same(model.current_iteration(), 5)
    same(model.predict(table()[["x"]]).round().tolist(), table()["y"].tolist())


def reinforce(folder, config):
    """Train, save, restore and go on training, all in the driver."""
    import numpy as np
    import tree
    from ray.rllib.algorithms.algorithm import Algorithm

    def weights(algorithm):
        return np.concatenate([np.ravel(each) for each in tree.flatten(algorithm.get_weights())])

    config = config.environment("CartPole-v1").framework("torch")
    config = config.reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=64)
    if hasattr(config, "env_runners"):
        config = config.env_runners(num_env_runners=0)
    else:
        config = config.rollouts(num_rollout_workers=0)
    first = config.build()
    untrained = weights(first)
    first.train()
    trained = weights(first)
    first.save(str(folder))
    first.stop()
    second = Algorithm.from_checkpoint(str(folder))
    assert np.array_equal(weights(second), trained), "the restored weights differ"
    same(second.train()["training_iteration"], 2)
    again = weights(second)
    second.stop()
    assert np.isfinite(again).all()
    assert not np.array_equal(untrained, trained), "training changed nothing"
    assert not np.array_equal(trained, again), "training changed nothing after the restore"


@job
def rllib_ppo(folder):
    from ray.rllib.algorithms.ppo import PPOConfig

    if ray_is_at_least(2, 38):
        passes = {"minibatch_size": 32, "num_epochs": 1}
    else:
        passes = {"sgd_minibatch_size": 32, "num_sgd_iter": 1}
    reinforce(folder, PPOConfig().training(train_batch_size=64, **passes))


@job
def rllib_dqn(folder):
    from ray.rllib.algorithms.dqn import DQNConfig

    reinforce(folder, DQNConfig().training(num_steps_sampled_before_learning_starts=40))


@job
def dask_on_ray(folder):
    import dask
    import dask.array as da
    import dask.dataframe as dd
    import ray
    from ray.util.dask import enable_dask_on_ray

    frame = table().assign(team=["a", "b"] * 100)
    with enable_dask_on_ray(), dask.annotate(ray_remote_args={"num_cpus": CPUS}):
        resources = dask.delayed(lambda: ray.get_runtime_context().get_assigned_resources())()
        same(resources.compute()["CPU"], CPUS)
        same(dask.delayed(max)(ray.put(3), 2).compute(), 3)
        numbers = (da.arange(12, chunks=4) * 2).persist()
        same((numbers + 1).sum().compute(), 144)
        rows = dd.from_pandas(frame, npartitions=2)
        same(rows.groupby("team").x.sum().compute().to_dict(), {"a": 900, "b": 1000})
        same(rows.set_index("x").compute().index.tolist(), sorted(frame.x))
        same(rows.persist().y.sum().compute(), 100)


@job
def dask_and_data(folder):
    import dask.dataframe as dd
    import ray.data

    frame = table().assign(team=["a", "b"] * 100)
    dataset = ray.data.from_dask(dd.from_pandas(frame, npartitions=2))
    same([dict(row) for row in dataset.take_all()], frame.to_dict("records"))
    same(dataset.to_dask().compute().to_dict("records"), frame.to_dict("records"))


@job
def modin(folder):
    os.environ.update(MODIN_ENGINE="ray", MODIN_CPUS="1", MODIN_NPARTITIONS="2")
    import modin.pandas as pd
    import ray.data

    frame = pd.DataFrame(table().assign(team=["a", "b"] * 100))
    same(frame.groupby("team").x.sum().to_dict(), {"a": 900, "b": 1000})
    dataset = ray.data.from_modin(frame)
    same([row["x"] for row in dataset.take_all()], table().x.tolist())
    same(dataset.to_modin().y.sum(), 100)


@job
def joblib(folder):
    import joblib
    from ray.util.joblib import register_ray

    register_ray()
    with joblib.parallel_backend("ray", n_jobs=2):
        answers = joblib.Parallel()(
            joblib.delayed(lambda n: (n * n, os.getpid()))(n) for n in range(6)
        )
    same([square for square, _ in answers], [0, 1, 4, 9, 16, 25])
    assert os.getpid() not in {pid for _, pid in answers}


@job
def ray_client(folder):
    """The proxy starts a server for each connection, and only some of those died. So try four."""
    script = """
import ray
for number in range(4):
    with ray.init("ray://127.0.0.1:10001"):
        stored = ray.put(number)
        print(ray.get(ray.remote(lambda n: n * 2).remote(stored) if number == 3 else stored))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    same(done.stdout.split(), ["0", "1", "2", "6"])


NAMES = [name for name, function in JOBS.items() if function.__module__ == __name__]

if __name__ == "__main__":
    main()
