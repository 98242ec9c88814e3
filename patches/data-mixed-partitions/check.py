"""Filter by a column that the dataset has in its files, but that one file has in its path."""

import importlib
import sys
from pathlib import Path

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
    from ray.data.datasource import Partitioning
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
expressions = importlib.import_module("ray.data.expressions")
paths = [Path(f"m={number}/rows.parquet").resolve() for number in (2, 3)]
for number, path in enumerate(paths):
    path.parent.mkdir()
    pq.write_table(pa.table({"x": [number]}), path)
manifest = find("FileManifest", "listing.file_manifest", "interfaces.file_manifest")
manifest = manifest.construct_manifest(
    paths=list(map(str, paths)), sizes=[1, 1], chunk_metadatas=[None, None]
)


def read(**options):
    schema = pa.schema({"x": pa.int64(), "m": pa.string()})
    reader = kind(schema=schema, partitioning=Partitioning("hive"), **options)
    return [row for block in reader.read(manifest) for row in block.to_pylist()]


two = expressions.col("m") == "2"
for options, wanted in (
    ({"predicate": two}, [{"x": 0, "m": "2"}]),
    ({"predicate": two, "columns": ["x"]}, [{"x": 0}]),
    ({"columns": ["m"]}, [{"m": "2"}, {"m": "3"}]),
):
    if sorted(read(**options), key=str) != wanted:
        print(f"With {list(options)}, the files in m=2 and m=3 give {read(**options)}.")
        sys.exit(10)
assert len(read(predicate=two, columns=[])) == 1
