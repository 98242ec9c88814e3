"""AxSearch sets up an experiment of Ax 1.3, and reports a trial's objective and constraint."""

import builtins
import math
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock


class Objective(SimpleNamespace):
    pass


class AxClient:
    _enforce_sequential_optimization = False
    _experiment = None

    @property
    def experiment(self):
        if self._experiment is None:
            raise AssertionError("Experiment not set on Ax client.")
        return self._experiment

    def create_experiment(self, parameters, objectives, outcome_constraints, parameter_constraints):
        ((name, properties),) = objectives.items()
        goals = SimpleNamespace(
            objective=Objective(metric_names=[name], minimize=properties.minimize),
            outcome_constraints=[SimpleNamespace(metric_names=["cost"])],
        )
        self._experiment = SimpleNamespace(optimization_config=goals, parameters=["x"])

    def get_next_trial(self):
        return {"x": 0.5}, 0

    def complete_trial(self, trial_index, raw_data):
        self.reported = raw_data


class Searcher:
    def __init__(self, metric, mode):
        self._metric, self._mode = metric, mode


# Ax and the rest of Tune take many seconds to import, and may not be installed.
FOREIGN = ("ray", "ax", "numpy")
stand_in = mock.MagicMock(Searcher=Searcher, AxClient=AxClient, unflatten_list_dict=dict)
stand_in.ObjectiveProperties = stand_in.service.ax_client.ObjectiveProperties = SimpleNamespace
stand_in.isnan, stand_in.isinf = math.isnan, math.isinf


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


AxSearch = load("tune/search/ax/ax_search.py").AxSearch
try:
    search = AxSearch([{"name": "x"}], "loss", "min", outcome_constraints=["cost <= 3"])
except (AssertionError, AttributeError) as error:
    if "Experiment not set" not in str(error) and "'Objective' object" not in str(error):
        raise
    traceback.print_exc()
    print("AxSearch fails with Ax 1.3.")
    sys.exit(10)
assert (search._metric, search._mode, search.suggest("first")) == ("loss", "min", {"x": 0.5})
search.on_trial_complete("first", {"loss": 1, "cost": 2})
assert search._ax.reported == {"loss": (1, None), "cost": (2, None)}
