"""Write a block to BigQuery, where the task that loads it fails."""

import sys
from unittest import mock

try:
    import pyarrow as pa
    from ray.data import dataset
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

kind = getattr(dataset, "BigQueryDatasink", None) or dataset._BigQueryDatasink
sink = object.__new__(kind)  # Its constructor imports Google's client.
sink.project_id, sink.dataset = "project", "some.table"


class LoadError(Exception):
    pass


def write(outcome):
    def get(results):
        if any(results):
            raise LoadError

    with mock.patch(f"{kind.__module__}.cached_remote_fn") as task, mock.patch("ray.get", get):
        task().remote.return_value = outcome
        sink.write([pa.table({"a": [1]})], None)
    assert task().remote.call_count == 1


write(None)
try:
    write("failed")
except LoadError:
    sys.exit(0)
print("write_bigquery succeeds although its load failed.")
sys.exit(10)
