"""OptunaSearch takes in an earlier trial that reported a value and then failed."""

import builtins
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

# Optuna and the rest of Tune take seconds to import, and may not be installed.
stand_in = mock.MagicMock(Searcher=object)


def create_trial(*, state, value, **_):
    if state is stand_in.TrialState.FAIL and value is not None:
        raise ValueError(f"values should be None for a failed trial, but got {[value]}.")
    return state, value


def importer(name, *rest):
    return stand_in if name.startswith(("ray", "optuna")) else __import__(name, *rest)


stand_in.trial.create_trial = create_trial
names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
file = Path(find_spec("ray").origin).with_name("tune") / "search/optuna/optuna_search.py"
exec(compile(file.read_bytes(), file, "exec"), names)

search = object.__new__(names["OptunaSearch"])
search._space, search._metric, search._mode = {"x": None}, "loss", "min"
added = []
search._ot_study = mock.Mock(add_trial=added.append)
try:
    for outcome in ({}, {"pruned": True}, {"error": True}):
        search.add_evaluated_point({"x": 0.5}, 1.0, **outcome)
except ValueError:
    traceback.print_exc()
    print("With today's Optuna, OptunaSearch cannot take in an earlier trial that failed.")
    sys.exit(10)
states = stand_in.TrialState
assert added == [(states.COMPLETE, 1.0), (states.PRUNED, 1.0), (states.FAIL, None)], added
