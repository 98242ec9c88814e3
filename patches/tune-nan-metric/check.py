"""The table of each trial's best result leaves out a trial that reported only NaN."""

import builtins
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

try:
    import pandas as pd
except ImportError:
    print("pandas is not installed.")
    sys.exit(77)


def decorator(*things, **_):
    return things[0] if things else decorator


# The rest of Tune takes seconds to import.
FOREIGN = ("ray", "pyarrow", "fsspec")
stand_in = mock.MagicMock(PublicAPI=decorator)


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


ExperimentAnalysis = load("tune/analysis/experiment_analysis.py").ExperimentAnalysis
nan = float("nan")
reports = {"diverged": [nan, nan], "sound": [2.0, nan, 1.0, 3.0]}
frames = {trial: pd.DataFrame({"loss": losses}) for trial, losses in reports.items()}
try:
    rows = ExperimentAnalysis._retrieve_rows(
        SimpleNamespace(trial_dataframes=frames), "loss", "min"
    )
except ValueError as error:
    if "all NA" not in str(error):
        raise
    traceback.print_exc()
    print("With this pandas, one trial that reported only NaN breaks Tune's table of results.")
    sys.exit(10)
assert rows == {"sound": {"loss": 1.0}}, rows
