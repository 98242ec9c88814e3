"""Draw from search spaces that have a step of 1."""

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
FOREIGN = ("ray",)
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
stand_in.RayDeprecationWarning = DeprecationWarning
sample = load("tune/search/sample.py")
for space in (sample.quniform(1, 10, 1), sample.qloguniform(1, 10, 1), sample.qrandn(0, 5, 1)):
    for seed in range(5):
        value = space.sample(random_state=seed)
        if value != round(value):
            print(f"A search space with a step of 1 gives {value}.")
            sys.exit(10)
        assert isinstance(value, float)
for seed in range(5):
    whole = sample.qrandint(1, 10, 1).sample(random_state=seed)
    assert whole == sample.randint(1, 10).sample(random_state=seed)
