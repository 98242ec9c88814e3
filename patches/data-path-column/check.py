"""Read a Parquet file with a column named path, through the second generation of readers."""

import importlib
import inspect
import sys
from pathlib import Path

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
    import ray.data  # noqa: F401
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def find(name, *modules):
    for module in modules:
        try:
            found = importlib.import_module(f"ray.data._internal.datasource_v2.{module}")
        except ImportError:
            continue
        return getattr(found, name)
    print("This Ray has no such reader.")
    sys.exit(20)


kind = find(
    "ParquetFileReader", "readers.parquet_file_reader", "formats.parquet.parquet_file_reader"
)
if not hasattr(kind, "_file_dataset_schema"):
    print("This Ray's reader is not given a schema.")
    sys.exit(20)
table, path = pa.table({"path": ["cat.png"], "label": [1]}), str(Path("rows.parquet").resolve())
pq.write_table(table, path)
manifest = find("FileManifest", "listing.file_manifest", "interfaces.file_manifest")
manifest = manifest.construct_manifest(paths=[path], sizes=[1], chunk_metadatas=[None])


def read(**options):
    (block,) = kind(schema=table.schema, **options).read(manifest)
    return block.to_pylist()


if read() != table.to_pylist():
    print(f"A file with the columns path and label gives {read()}.")
    sys.exit(10)
if "include_paths" in inspect.signature(kind).parameters:
    assert read(include_paths=True) == [{"path": path, "label": 1}]
