"""See how often Ray would retry the task that samples a Parquet file."""

import sys
from pathlib import Path
from unittest import mock

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
    from ray.data.read_api import ParquetDatasource
    from ray.remote_function import RemoteFunction
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


class SubmittedError(Exception):
    pass


def submit(_function, *_, **options):
    raise SubmittedError(options)


pq.write_table(pa.table({"a": [1]}), "rows.parquet")
mock.patch.object(RemoteFunction, "_remote", submit).start()
mock.patch.multiple("ray", put=lambda value: value, get=lambda value: value, init=None).start()
try:
    ParquetDatasource([str(Path("rows.parquet").resolve())])
except SubmittedError as submitted:
    (options,) = submitted.args
else:
    print("This Ray samples no file in a task.")
    sys.exit(20)

if options.get("retry_exceptions") and options["max_retries"] == -1:
    print("A lasting error in a sampled file is retried for ever.")
    sys.exit(10)
assert options["max_retries"] != 0
