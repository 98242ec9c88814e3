"""Give a pickled integer to the Parquet reader, and to each kind of reader that is guarded in
another way. Their client libraries are stand-ins."""

import importlib.util
import inspect
import os
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

OPT_IN = "RAY_DATA_AUTOLOAD_PICKLE_OBJECT_SCALAR"
os.environ.pop(OPT_IN, None)
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # never start or join a cluster
os.environ["RAY_DISABLE_PYARROW_VERSION_CHECK"] = "1"  # one PyArrow serves every release
try:
    import pyarrow as pa
    import pyarrow.dataset
    import pyarrow.parquet as pq
    from ray.data import extensions, read_api
except Exception as error:
    print(f"Ray Data cannot be imported: {error!r}.")
    sys.exit(77)

if not hasattr(extensions, "ArrowPythonObjectType"):
    sys.exit(20)  # This Ray has no object columns.


def reader_module(name):
    for package in ("ray.data._internal.datasource", "ray.data.datasource"):
        if importlib.util.find_spec(f"{package}.{name}_datasource"):
            return importlib.import_module(f"{package}.{name}_datasource")
    return None


def stand_in(*names):
    library = MagicMock()
    sys.modules.update(dict.fromkeys(names, library))
    return library


def read_all(source):
    return [block for task in source.get_read_tasks(1) for block in task()]


def read_parquet(table):
    # The datasource needs a cluster, so call the function that its read tasks run.
    module = inspect.getmodule(read_api.ParquetDatasource)
    read = getattr(module, "read_fragments", None) or module._read_fragments
    pq.write_table(table, "table.parquet")
    (fragment,) = pyarrow.dataset.dataset(os.path.abspath("table.parquet")).get_fragments()
    fragments = [MagicMock(original=fragment, deserialize=lambda: fragment)]
    known = {
        "fragments": fragments,
        "serialized_fragments": fragments,
        "to_batches_kwargs": {},
        "default_read_batch_size_rows": 1,
    }
    return list(read(**{name: known.get(name) for name in inspect.signature(read).parameters}))


def read_clickhouse(table):
    client = MagicMock()
    client.query().result_rows = [[1]]
    client.query_arrow_stream().__enter__.return_value = table.to_batches()
    source = read_api.ClickHouseDatasource("table", "unused")
    source._init_client = lambda: client
    return read_all(source)


def read_hugging_face(table):
    source = object.__new__(reader_module("huggingface").HuggingFaceDatasource)
    source._dataset, source._batch_size = MagicMock(), 1
    source._dataset.with_format().iter.return_value = [table]
    return read_all(source)


def read_delta_sharing(table):
    pq.write_table(table, "shared.parquet")
    library = stand_in("delta_sharing", "delta_sharing.converter", "delta_sharing.reader")
    library.to_converters.return_value = {}
    library.DeltaSharingReader._to_pandas = lambda action, **_: pq.read_table(
        action.url
    ).to_pandas()
    client = MagicMock()
    client.list_files_in_table().add_files = [SimpleNamespace(url="shared.parquet")]
    client.list_files_in_table().metadata.schema_string = "{}"
    source = reader_module("delta_sharing").DeltaSharingDatasource("unused")
    source.setup_delta_sharing_connections = lambda url: (None, client)
    return read_all(source)


def read_lerobot_metadata(table):
    Path("meta").mkdir(exist_ok=True)
    pq.write_table(table, "meta/tasks.parquet")
    library = stand_in("lerobot", "lerobot.datasets", "lerobot.datasets.dataset_metadata")
    library.LeRobotDatasetMetadata = lambda root, **_: pq.read_table(f"{root}/meta/tasks.parquet")
    return [reader_module("lerobot")._load_lerobot_metadata(os.getcwd(), MagicMock(), "unused")]


def read_lerobot_rows(table):
    """Up to where it has read the rows, and turns to the cameras."""
    pq.write_table(table.append_column("index", [[0]]), "rows.parquet")
    root = SimpleNamespace(fs=SimpleNamespace(open=open))
    rows = reader_module("lerobot")._read_lerobot_segment(root, 0, 1, 0, ["rows.parquet"], None, 1)
    try:
        return list(rows)
    except AttributeError as error:
        if "SimpleNamespace" not in str(error):
            raise
        return [table]


# One PyArrow serves every release, and it passes options that older releases do not take.
scalar = extensions.ArrowPythonObjectType().__arrow_ext_scalar_class__()
scalar.as_py = lambda self, as_py=scalar.as_py, **_: as_py(self)
sys.modules["transformers"] = None  # which is slow to import, and not needed
readers = {"Parquet": read_parquet, "Hugging Face": read_hugging_face}
if reader_module("clickhouse"):
    readers["ClickHouse"] = read_clickhouse
if reader_module("delta_sharing"):
    readers["Delta Sharing"] = read_delta_sharing
if reader_module("lerobot"):
    readers.update({"LeRobot metadata": read_lerobot_metadata, "LeRobot": read_lerobot_rows})
storage = pa.array([pickle.dumps(7)], pa.large_binary())
objects = pa.ExtensionArray.from_storage(extensions.ArrowPythonObjectType(), storage)
columns = {"a column": objects, "a nested column": pa.StructArray.from_arrays([objects], ["y"])}
for name, read in readers.items():
    assert str(read(pa.table({"x": [7]}))[0]["x"][0]) == "7"
    for kind, column in columns.items():
        try:
            (block,) = read(pa.table({"x": column}))
        except pa.ArrowNotImplementedError:
            continue  # how Ray 2.60's own guard fails on a nested column, before it loads any
        except Exception as error:
            if OPT_IN not in str(error):
                raise
            continue
        # pandas gets a nested column as plain bytes, which nothing will load.
        if isinstance(block, pa.Table) or block["x"][0] != {"y": storage[0].as_py()}:
            print(f"The {name} reader accepted {kind} of pickled objects.")
            sys.exit(10)
assert objects.to_pylist() == [7]  # Ray's own such columns still load
