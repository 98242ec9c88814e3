"""A trial whose actor dies during a restore still has its checkpoint for the next try."""

import builtins
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock


def decorator(*things, **_):
    return things[0] if things and callable(things[0]) else decorator


RAY = Path(find_spec("ray").origin).parent
# The rest of Tune takes seconds to import.
stand_in = mock.MagicMock(DeveloperAPI=decorator, PublicAPI=decorator, Deprecated=decorator)


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of Ray."""

    def importer(name, *rest):
        return stand_in if name.startswith("ray") else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = RAY / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


class Trial(load("tune/experiment/trial.py").Trial):
    local_path = None  # so that it writes no error file

    def __init__(self):
        saved = SimpleNamespace(checkpoint="checkpoint_000007", metrics={})
        self.temporary_state = SimpleNamespace(restoring_from=saved, num_restore_failures=0)
        self.trainable_name, self.trial_id, self.custom_trial_name = "trainable", "0", "trial"
        self.run_metadata = mock.Mock(num_failures=0)
        self.run_metadata.checkpoint_manager.latest_checkpoint_result = saved


os.environ.pop("TUNE_RESTORE_RETRY_NUM", None)
trial = Trial()
trial.handle_error(RuntimeError("The node was preempted."))
assert trial.run_metadata.num_failures == 1
if trial.checkpoint != "checkpoint_000007":
    print("One failure during a restore makes a trial lose its checkpoint.")
    sys.exit(10)


def tries(max_failures, error):
    """How often a checkpoint that cannot be restored is tried, up to 100."""
    trial = Trial()
    trial.max_failures = max_failures
    for count in range(1, 100):
        trial.handle_error(error)
        if not trial.should_recover():
            return count
    return 100


corrupt, preempted = RuntimeError("The file is cut short."), RuntimeError("The node has gone.")
preempted.preempted = True
assert [tries(2, corrupt), tries(50, corrupt), tries(-1, preempted)] == [3, 51, 100]
if hasattr(Trial, "clear_checkpoint"):  # Ray's own cure removed that, and never gives up.
    assert 1 < tries(-1, corrupt) < 100
