"""Read a snapshot and then the table, with the same options, through a stand-in for PyIceberg."""

import sys
from unittest import mock

try:
    from ray.data import read_api
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(read_api, "read_iceberg"):
    print("This Ray does not read Iceberg.")
    sys.exit(20)

stand_in = mock.MagicMock(__version__="0.10.0")
for name in ("", ".catalog", ".expressions", ".io", ".io.pyarrow", ".schema", ".table", ".types"):
    sys.modules[f"pyiceberg{name}"] = stand_in
stand_in.catalog = stand_in
shared = {"scan_kwargs": {"case_sensitive": False}, "catalog_kwargs": {"name": "mine"}}


def read(**options):
    from ray.data._internal.datasource.iceberg_datasource import IcebergDatasource

    IcebergDatasource("some.table", **shared, **options)._get_data_scan()
    scan = stand_in.load_catalog.return_value.load_table.return_value.scan
    return stand_in.load_catalog.call_args.args[0], scan.call_args.kwargs.get("snapshot_id")


assert read(snapshot_id=7) == ("mine", 7)
if read() != ("mine", None):
    print(f"A second read with the same options has the catalog and snapshot {read()}.")
    sys.exit(10)
