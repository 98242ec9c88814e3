"""Ask for a replica of a deployment whose starts have failed many times."""

import builtins
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from unittest import mock


class StandIn(mock.MagicMock):
    def __mro_entries__(self, _):
        return ()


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
FOREIGN = ("ray",)
stand_in = StandIn(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
stand_in.configure_mock(SERVE_LOGGER_NAME="serve", MAX_DEPLOYMENT_CONSTRUCTOR_RETRY_COUNT=20)
module = load("serve/_private/deployment_state.py")
module.DeploymentReplica = module.logger = mock.MagicMock()
State = module.DeploymentState
if not hasattr(State, "_failed_to_start_threshold") or hasattr(State, "_terminally_failed"):
    print("This Ray does not give a deployment up on its count of failed starts alone.")
    sys.exit(20)


class Bare(State):
    _failed_to_start_threshold = 3
    _last_retry, _backoff_time_s = 0, 0
    _check_and_stop_outdated_version_replicas = _id = mock.MagicMock()

    def __init__(self):
        self._replica_constructor_retry_counter = 0
        self._target_state = mock.MagicMock(target_num_replicas=1, version="one", deleting=False)
        self._replicas = mock.Mock(count=lambda **_: 0)

    def __getattr__(self, name):
        if name == "_version_that_ran":
            raise AttributeError(name)
        return mock.MagicMock()


def is_started(has_run):
    state = Bare()
    if has_run:
        running = module.ReplicaState.RUNNING
        state._replicas.count = lambda states=(), **_: int(running in states)
        state.check_curr_status()
        state._replicas.count = lambda **_: 0
    state._replica_constructor_retry_counter = 3
    state.scale_deployment_replicas()
    return state._replicas.add.called


if not is_started(has_run=True):
    print("After three failed starts, a deployment that has run gets no replica again.")
    sys.exit(10)
if not hasattr(module, "EXPONENTIAL_BACKOFF_FACTOR"):
    assert not is_started(has_run=False), "A deployment that never ran is tried without pause."
