"""Read and write Delta tables with column mapping, through a stand-in for deltalake 1.6.6."""

import importlib
import json
import os
import sys
from unittest import mock

try:
    from ray.data import Dataset, read_api
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(read_api, "read_delta"):
    sys.exit(20)  # This Ray reads no Delta tables.

PATH = os.path.abspath("table")
deltalake = sys.modules["deltalake"] = sys.modules["deltalake.transaction"] = mock.MagicMock()
deltalake.__spec__ = None
table = deltalake.DeltaTable.return_value
# What would read the files, which knows nothing of the table's log.
read_api.read_parquet = read_api.read_datasource = read_api.ParquetDatasource = mock.MagicMock()
read_api._delta_file_sizes = mock.Mock()


def read():
    read_api.read_delta(PATH)


def write():
    sink = importlib.import_module("ray.data._internal.datasource.delta_datasink")
    sink.DeltaDatasink(PATH).on_write_start()


def is_refused(action, stored_as):
    settings = {"delta.columnMapping.mode": "name"} if stored_as else {}
    details = {"delta.columnMapping.physicalName": stored_as} if stored_as else {}
    field = {"name": "id", "type": "long", "nullable": True, "metadata": details}
    table.metadata.return_value = mock.Mock(configuration=settings, partition_columns=[])
    table.schema().to_json.return_value = json.dumps({"type": "struct", "fields": [field]})
    try:
        action()
    except NotImplementedError:
        return True
    return False


for action in [read, write] if hasattr(Dataset, "write_delta") else [read]:
    assert not is_refused(action, None)
    if not is_refused(action, "col-1"):
        print(f"{action.__name__}_delta ignores the names under which a table stores its columns.")
        sys.exit(10)
