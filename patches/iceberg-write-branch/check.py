"""Overwrite a branch, through a stand-in for PyIceberg, and see where the rows are appended."""

import inspect
import sys
from unittest import mock

try:
    from ray.data import Dataset
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

method = getattr(Dataset, "write_iceberg", None)
if not method or "overwrite_kwargs" not in inspect.signature(method).parameters:
    print("This Ray does not overwrite Iceberg tables.")
    sys.exit(20)

stand_in = mock.MagicMock(__version__="0.10.0")
for name in ("", ".catalog", ".expressions", ".io", ".io.pyarrow", ".schema", ".table", ".types"):
    sys.modules[f"pyiceberg{name}"] = stand_in


def appended_to(branch):
    from ray.data._internal.datasource.iceberg_datasink import IcebergDatasink
    from ray.data._internal.savemode import SaveMode

    try:
        sink = IcebergDatasink("a.b", mode=SaveMode.OVERWRITE, overwrite_kwargs={"branch": branch})
    except NotImplementedError:
        return None
    sink._table = mock.MagicMock()
    transaction = sink._table.transaction()
    takes_one = "txn" in inspect.signature(sink._commit_overwrite).parameters
    sink._commit_overwrite(*[transaction] * takes_one, [mock.Mock()])
    return transaction._append_snapshot_producer.call_args.kwargs.get("branch", "main")


if appended_to("staging") not in (None, "staging"):
    print("Overwriting a branch appends the new rows to main.")
    sys.exit(10)
assert appended_to("main") == "main"
