"""See in which folders two trials of one run save their Lightning checkpoints."""

import builtins
import sys
import tempfile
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
FOREIGN = ("ray", "torch", "lightning", "pytorch_lightning")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
stand_in.configure_mock(__version__="2.1.0", LightningEnvironment=object, is_v2_enabled=bool)
stand_in.pytorch = stand_in.train = stand_in
for kind in ("DDPStrategy", "DeepSpeedStrategy", "FSDPStrategy"):
    setattr(stand_in.strategies, kind, type(kind, (), {}))
stand_in.callbacks.Callback = type("Callback", (), {"setup": lambda *_: None})
module = load("train/lightning/_lightning_utils.py")
tempfile.tempdir = str(Path.cwd())
context = stand_in.get_context()
context.get_local_world_size.return_value = 2


def folder(trial, strategy=module.RayDDPStrategy, workers=4, patched=1):
    keys = set()
    stand_in.internal_kv._internal_kv_put = lambda key, _: keys.add(key)
    stand_in.internal_kv._internal_kv_list = lambda start: [k for k in keys if k.startswith(start)]
    stand_in.get_session().trial_info.id = context.get_trial_name.return_value = trial
    context.get_world_size.return_value = workers
    for rank in reversed(range(patched)):
        context.get_world_rank.return_value = rank
        callback = module.RayTrainReportCallback()
    callback.setup(mock.Mock(strategy=object.__new__(strategy)), None, "fit")
    return callback.tmpdir_prefix


if folder("one") == folder("two"):
    print("Two trials save their checkpoints in the same folder.")
    sys.exit(10)
assert folder("one") == folder("one")
assert folder("one", module.RayDeepSpeedStrategy, 2) == folder("one")
assert "-trial=" not in folder("one", module.RayDeepSpeedStrategy), "Nodes may disagree."
assert folder("one", module.RayDeepSpeedStrategy, patched=4) == folder("one")
