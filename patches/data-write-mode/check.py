"""Write to a folder that exists with the mode "error", in three formats."""

import inspect
import sys
from pathlib import Path
from unittest import mock

try:
    from ray.data import Dataset
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if "mode" not in inspect.signature(Dataset.write_numpy).parameters:
    print("This Ray has no modes of writing.")
    sys.exit(20)

from ray.data._internal.savemode import SaveMode

sys.modules.setdefault("crc32c", mock.Mock())
Path("old").mkdir()


def is_refused(method, **options):
    dataset = mock.Mock(_uuid="rows", write_datasink=lambda sink, **_: sink.on_write_start())
    try:
        method(dataset, str(Path("old").resolve()), **options)
    except ValueError as error:
        return "already exists" in str(error)
    return False


for method, options in (
    (Dataset.write_numpy, {"column": "a"}),
    (Dataset.write_tfrecords, {}),
    (Dataset.write_webdataset, {}),
):
    assert not is_refused(method, **options)
    if not is_refused(method, mode=SaveMode.ERROR, **options):
        print(f"{method.__name__} ignores its mode.")
        sys.exit(10)
