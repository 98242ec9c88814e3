"""The operations, by name."""

import importlib
from functools import partial

MODULES = ["transforms", "aggregations", "files", "preprocessors"]
_OPERATIONS = {}


class AbsentError(Exception):
    """This release of Ray does not have what the operation uses."""


def need(owner, name):
    if not hasattr(owner, name):
        raise AbsentError(name)
    return getattr(owner, name)


def operation(*sources, quick=()):
    """Register a function once for each of its sources, or once if it takes none.

    It returns its answer. `quick` is True, or names the sources, for the subset that CI runs.
    """

    def register(function):
        for source in sources or [None]:
            name = f"{function.__name__}:{source}" if source else function.__name__
            call = partial(function, source) if source else partial(function)
            call.module = function.__module__.rpartition(".")[2]
            call.is_quick = quick is True or source in quick
            assert name not in _OPERATIONS, name
            _OPERATIONS[name] = call
        return function

    return register


def operations():
    for module in MODULES:
        importlib.import_module(f"{__package__}.{module}")
    return _OPERATIONS
