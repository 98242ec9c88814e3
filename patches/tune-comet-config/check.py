"""Give Comet's callback a result, and see what is left of it."""

import builtins
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from unittest import mock


def decorator(*things, **_):
    return things[0] if things else decorator


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    file = Path(find_spec("ray").origin).parent / path
    if not file.exists():
        print(f"This Ray has no {path}.")
        sys.exit(20)
    module = sys.modules["loaded"] = ModuleType("loaded")
    module.__builtins__ = {**vars(builtins), "__import__": importer}
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


# The real modules take seconds to import.
FOREIGN = ("ray", "comet_ml", "pyarrow")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
stand_in.LoggerCallback = object
stand_in.flatten_dict = lambda values, *_, **__: dict(values)
callback = load("air/integrations/comet.py").CometLoggerCallback()
experiment = callback._trial_experiments["trial"] = mock.Mock()
result = {"training_iteration": 1, "loss": 2, "config": {"rate": 3}}
callback.log_trial_result(1, "trial", result)
if "config" not in result:
    print("CometLoggerCallback removes config from the trial's result.")
    sys.exit(10)
experiment.log_parameter.assert_called_once_with("rate", 3, step=1)
metrics = experiment.log_metrics.call_args[0][0]
assert metrics["loss"] == 2
assert "config" not in metrics
