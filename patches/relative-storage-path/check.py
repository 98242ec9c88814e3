"""Tune and Train find their storage from a relative path, and leave other paths alone."""

import builtins
import os
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

try:
    import fsspec  # noqa: F401
    from pyarrow.fs import LocalFileSystem
except ImportError:
    print("Tune's packages are not installed.")
    sys.exit(77)


def decorator(*things, **_):
    return things[0] if things and callable(things[0]) else decorator


RAY = Path(find_spec("ray").origin).parent
# The rest of Train takes seconds to import.
FOREIGN = ("ray",)
stand_in = mock.MagicMock(_BackgroundSyncer=object, DeveloperAPI=decorator, PublicAPI=decorator)


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = RAY / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


get_fs_and_path = load("train/_internal/storage.py").get_fs_and_path
assert get_fs_and_path("file:///runs")[1] == "/runs"
assert get_fs_and_path("bucket/runs", LocalFileSystem())[1] == "bucket/runs"
try:
    assert get_fs_and_path("./runs")[1] == os.path.join(os.getcwd(), "runs")
except ValueError as error:
    if "empty scheme" not in str(error):
        raise
    traceback.print_exc()
    print('storage_path="./runs" is refused.')
    sys.exit(10)
HERE, HOME = os.getcwd(), os.path.abspath(os.path.expanduser("~"))
LOCAL = {
    "./runs": os.path.join(HERE, "runs"),
    "../runs": os.path.join(os.path.dirname(HERE), "runs"),
    "~/runs": os.path.join(HOME, "runs"),
    ".": HERE,
}
NOT_LOCAL = ["my-bucket/runs", ".bucket/runs", "~no-such-user/runs"]
assert {path: get_fs_and_path(path)[1] for path in LOCAL} == LOCAL
for path in NOT_LOCAL:
    try:
        found = get_fs_and_path(path)
    except ValueError:
        continue
    raise AssertionError(f"{path} may be a bucket, but was taken for {found}")

# A restored run takes its name and its storage from the path.
stand_in.get_fs_and_path, stand_in.URI = get_fs_and_path, load("air/_internal/uri_utils.py").URI
tuner = mock.Mock()
tuner._load_tuner_state.return_value = (None, None)
tuner.setup_create_experiment_checkpoint_dir.return_value = (None, None)
Path("tuner.pkl").touch()
restore = load("tune/impl/tuner_internal.py").TunerInternal._restore_from_path_or_uri
restore(tuner, ".", None, None, None, None)
assert (tuner._run_config.storage_path, tuner._run_config.name) == os.path.split(HERE)

# Train V2 opens the storage in another process, so it must be given an absolute path.
if (RAY / "train/v2/api/data_parallel_trainer.py").exists():
    trainer = load("train/v2/api/data_parallel_trainer.py").DataParallelTrainer
    for path in [*LOCAL, *NOT_LOCAL, "s3://bucket/runs"]:
        for filesystem in (None, LocalFileSystem()):
            config = mock.Mock(storage_path=path, storage_filesystem=filesystem)
            trainer.__init__(mock.Mock(), print, run_config=config)
            assert config.storage_path == (path if filesystem else LOCAL.get(path, path)), path
