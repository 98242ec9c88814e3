"""Train starts the tracker of XGBoost 2.1, and a worker's communicator is told where that is."""

import builtins
import sys
import traceback
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

ADDRESS = {"dmlc_tracker_uri": "127.0.0.1", "dmlc_tracker_port": 9}
joined = {}


class RabitTracker:
    def __init__(self, n_workers, host_ip, port=0, *, sortby="host"):
        self.is_started = False

    def start(self):
        self.is_started = True

    def wait_for(self):
        assert self.is_started

    def worker_args(self):
        assert self.is_started
        return dict(ADDRESS)


@contextmanager
def communicator_context(**arguments):
    stand_in.collective.init(**arguments)
    yield


# XGBoost takes seconds to import, and may not be installed.
FOREIGN = ("ray", "xgboost")
stand_in = mock.MagicMock(__version__="2.1.0", Backend=object, BackendConfig=object)
stand_in.RabitTracker, stand_in.CommunicatorContext = RabitTracker, communicator_context
stand_in.collective.init = joined.update
stand_in.train.get_context().get_world_rank.return_value = 0


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


sys.modules["loaded"] = sys.modules[__name__]  # dataclasses looks for it
try:
    config = load("train/xgboost/config.py").XGBoostConfig()
except FileNotFoundError:
    print("This Ray leaves the tracker to xgboost_ray.")
    sys.exit(20)

workers = mock.MagicMock(execute=lambda function, *arguments: function(*arguments))
backend = config.backend_cls()
try:
    backend.on_training_start(workers, config)
except AttributeError as error:
    if "worker_envs" not in str(error):
        raise
    traceback.print_exc()
    print("XGBoostTrainer cannot start with XGBoost 2.1 or later.")
    sys.exit(10)
with getattr(config, "train_func_context", communicator_context)():
    assert joined.items() >= ADDRESS.items(), joined
    assert "rank=00000000" in joined["dmlc_task_id"], joined
backend.on_shutdown(workers, config)
