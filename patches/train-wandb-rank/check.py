"""See which workers get a real run from setup_wandb."""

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
FOREIGN = ("ray", "wandb", "numpy", "pyarrow")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
stand_in.LoggerCallback = object
module = load("air/integrations/wandb.py")
module._setup_wandb = lambda **_: "real"


def is_real(rank, **options):
    stand_in.get_session().world_rank = stand_in.session.get_world_rank.return_value = rank
    stand_in.get_context().get_world_rank.return_value = rank
    return module.setup_wandb(**options) == "real"


if not is_real(0):
    print("setup_wandb gives rank 0 a disabled run.")
    sys.exit(10)
assert not is_real(1)
assert is_real(1, rank_zero_only=False)
