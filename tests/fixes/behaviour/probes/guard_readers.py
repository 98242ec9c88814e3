"""What the table readers that object-column-pickle's check leaves out make of the integer 7, plain
and pickled. It needs no cluster. One stand-in is the client library of them all."""

import importlib
import json
import os
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pyarrow as pa
import pyarrow.parquet as pq
import ray
from ray.data import extensions

ray.put = ray.get = lambda value: value  # a datasource puts its paths in the object store
library = MagicMock(__version__="0.9.0")
LIBRARIES = """
    google google.api_core google.api_core.client_info google.api_core.gapic_v1.client_info
    google.cloud hudi lance
    pyiceberg pyiceberg.expressions pyiceberg.io pyiceberg.io.pyarrow pyiceberg.manifest
"""
sys.modules.update(dict.fromkeys(LIBRARIES.split(), library))


def module(name):
    found = importlib.import_module(f"ray.data._internal.datasource.{name}_datasource")
    found._check_import = MagicMock()
    return found


def bigquery(table):
    client = library.bigquery_storage.BigQueryReadClient()
    client.create_read_session().streams = [MagicMock()]
    client.read_rows().to_arrow.return_value = table
    return module("bigquery").BigQueryDatasource("project", "dataset.table")


def databricks(table):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    reply = MagicMock(content=sink.getvalue())
    reply.json.return_value = {
        "statement_id": "1",
        "status": {"state": "SUCCEEDED"},
        "manifest": {"chunks": [{"chunk_index": 0, "byte_count": 1, "row_count": 1}]},
        "external_links": [{"external_link": "unused"}],
    }
    reply.json()["manifest"]["truncated"] = False
    found = module("databricks_uc")
    found.requests = MagicMock(get=lambda *_, **__: reply, post=lambda *_, **__: reply)
    return found.DatabricksUCDatasource(*["unused"] * 6)


def hudi(table):
    part = MagicMock(num_records=1, base_file_size=1, base_file_relative_path=lambda: "unused")
    builder = library.HudiTableBuilder.from_base_uri().with_hudi_options().with_storage_options()
    builder.with_hudi_option().build().get_file_slices_splits.return_value = [[part]]
    (batch,) = table.to_batches()
    library.HudiFileGroupReader().read_file_slice_by_base_file_path.return_value = batch
    return module("hudi").HudiDatasource("unused", "snapshot")


def iceberg(table):
    task = MagicMock(length=1, file=MagicMock(file_size_in_bytes=1, record_count=1))
    library.catalog.load_catalog().load_table().scan().plan_files.return_value = [task]
    library.ArrowScan().to_table.return_value = table
    library.AlwaysTrue = type("AlwaysTrue", (), {})
    return module("iceberg").IcebergDatasource("unused")


def lance(table):
    class Fragment:
        metadata, schema, data_files = MagicMock(), table.schema, list

        def count_rows(self):
            return 1

    library.dataset().get_fragments.return_value = [Fragment()]
    library.dataset().scanner().to_reader.return_value = table.to_batches()
    return module("lance").LanceDatasource("unused")


def parquet_bulk(table):
    pq.write_table(table, "bulk.parquet")
    return module("parquet_bulk").ParquetBulkDatasource(os.path.abspath("bulk.parquet"))


def read(make_source, column):
    (task,) = make_source(pa.table({"x": column})).get_read_tasks(1)
    try:
        (block,) = task()
    except ValueError as error:
        return str(error)
    return block["x"][0].as_py()


COLUMNS = [[7], extensions.ArrowPythonObjectArray.from_objects([7])]
found = {
    source.__name__: [read(source, column) for column in COLUMNS]
    for source in (bigquery, databricks, hudi, iceberg, lance, parquet_bulk)
}
Path("found.json").write_text(json.dumps(found))
