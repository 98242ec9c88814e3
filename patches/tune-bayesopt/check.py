"""BayesOptSearch asks bayesian-optimization 3 for a point, with the settings that it was given."""

import builtins
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest import mock


class Acquisition:
    def __init__(self, **settings):
        self.settings = settings

    def suggest(self, gp, target_space, random_state=None):
        return {"x": self.settings["xi"]}


class BayesianOptimization:
    def __init__(self, f, pbounds, acquisition_function=None, random_state=None, verbose=2):
        self.function = acquisition_function

    def suggest(self):
        return self.function.suggest(None, None)


class Searcher:
    def __init__(self, metric, mode):
        self._metric, self._mode = metric, mode


# The library and the rest of Tune take seconds to import, and may not be installed.
FOREIGN = ("ray",)
stand_in = mock.MagicMock(Searcher=Searcher, flatten_dict=dict, unflatten_dict=dict)
stand_in.parse_spec_vars.return_value = ([], [], [])
library = sys.modules["bayes_opt"] = ModuleType("bayes_opt")
library.BayesianOptimization = BayesianOptimization
library.acquisition = mock.Mock(ExpectedImprovement=Acquisition)


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


BayesOptSearch = load("tune/search/bayesopt/bayesopt_search.py").BayesOptSearch
try:
    search = BayesOptSearch({"x": (0, 1)}, "loss", "min", utility_kwargs={"kind": "ei", "xi": 0.25})
except AttributeError as error:
    if "UtilityFunction" not in str(error):
        raise
    traceback.print_exc()
    print("BayesOptSearch fails with bayesian-optimization 2 or later.")
    sys.exit(10)
assert search.suggest("first") == {"x": 0.25}
