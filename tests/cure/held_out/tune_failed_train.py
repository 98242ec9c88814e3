"""Ray 2.47.1, thread 54379: `Tuner.fit` crashes when a Train run fails."""

import os
import tempfile

os.environ["RAY_TRAIN_V2_ENABLED"] = "1"
import ray.train
from ray import tune
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

ray.init(num_cpus=3, include_dashboard=False, object_store_memory=10**8)


def loop():
    raise ValueError("bad batch")


def trial(config):
    DataParallelTrainer(loop, run_config=ray.train.RunConfig("inner", folder)).fit()


with tempfile.TemporaryDirectory() as folder:
    grid = tune.Tuner(trial, run_config=tune.RunConfig("outer", folder, verbose=0)).fit()
    assert "bad batch" in str(grid.errors[0])
