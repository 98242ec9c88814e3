"""Read Delta tables with deletion vectors, through a stand-in for deltalake 1.7.0."""

import sys
from unittest import mock

try:
    import pyarrow as pa
    from ray.data import read_api
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(read_api, "read_delta"):
    print("This Ray reads no Delta tables.")
    sys.exit(20)

deltalake = sys.modules["deltalake"] = mock.MagicMock()
deltalake.__spec__ = None
# What would read the files, which knows nothing of the table's log.
read_api.read_parquet = read_api.read_datasource = read_api.ParquetDatasource = mock.MagicMock()


def is_read_as_parquet(deleted, **options):
    table = deltalake.DeltaTable.return_value = mock.MagicMock()
    table.metadata.return_value = mock.Mock(configuration={}, partition_columns=[])
    table.protocol.return_value = mock.Mock(reader_features=["deletionVectors"])
    table.file_uris.return_value = ["/table/one.parquet", "/table/two.parquet"]
    table.get_add_actions.return_value = pa.table(
        {"path": ["one.parquet", "two.parquet"], "deletion_vector.cardinality": [None, deleted]}
    )
    table.to_pyarrow_dataset.side_effect = NotImplementedError  # It refuses the feature.
    try:
        read_api.read_delta("/table", **options)
    except NotImplementedError:
        return None if table.to_pyarrow_dataset.called else False
    return True


outcome = is_read_as_parquet(deleted=1)
if outcome:
    print("read_delta returns the rows that a deletion vector has deleted.")
    sys.exit(10)
if outcome is not None:
    assert is_read_as_parquet(deleted=None)
    assert is_read_as_parquet(deleted=1, partition_filter=lambda files: files[:1])
