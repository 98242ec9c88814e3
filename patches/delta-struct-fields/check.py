"""Append a struct with a new field, through a stand-in for deltalake 1.7.0."""

import sys
from unittest import mock

try:
    import pyarrow as pa
    from ray.data import Dataset
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(Dataset, "write_delta"):
    print("This Ray writes no Delta tables.")
    sys.exit(20)

deltalake = sys.modules["deltalake"] = mock.MagicMock()
deltalake.__spec__ = None
old, new = pa.struct({"x": pa.int64()}), pa.struct({"x": pa.int64(), "y": pa.int64()})


def outcome(existing, incoming):
    from ray.data._internal.datasource.delta_datasink import DeltaDatasink

    table = mock.MagicMock()
    table.schema().to_arrow.return_value = pa.schema({"point": existing})
    try:
        sink = DeltaDatasink("/table")
        sink._reconcile_schema_with_existing_table(pa.schema({"point": incoming}), table)
    except ValueError:
        return "refused"
    return "altered" if table.alter.method_calls else "accepted"


assert outcome(old, old) == outcome(new, old) == "accepted"
for wrap in (lambda kind: kind, pa.list_):
    if outcome(wrap(old), wrap(new)) == "accepted":
        print(
            "write_delta appends a new field of a struct, and leaves the table's schema as it is."
        )
        sys.exit(10)
