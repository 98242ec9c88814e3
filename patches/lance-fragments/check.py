"""Ask for one of two fragments, through a stand-in for Lance, and see which are scanned."""

import inspect
import sys
from unittest import mock

try:
    import pyarrow as pa
    from ray.data import read_api
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

kind = getattr(read_api, "LanceDatasource", None)
if not kind or "scanner_options" not in inspect.signature(kind).parameters:
    print("This Ray has no options for Lance's scanner.")
    sys.exit(20)


class Fragment:
    schema, data_files = pa.schema({"a": pa.int64()}), list

    def __init__(self, number):
        self.metadata = mock.Mock(id=number)

    def count_rows(self, *_, **__):
        return 1


def scanner(fragments, **_):
    batches = [pa.record_batch({"a": [each.metadata.id]}) for each in fragments]
    return mock.Mock(to_reader=lambda: batches)


lance = sys.modules["lance"] = mock.MagicMock()
table = lance.dataset.return_value
table.get_fragments.return_value = [Fragment(0), Fragment(1)]
table.schema, table.get_fragment, table.scanner = Fragment.schema, Fragment, scanner


def read(**options):
    (task,) = kind("table", scanner_options=options).get_read_tasks(1)
    return [value for block in task() for value in block["a"].to_pylist()]


if read(fragments=[Fragment(1)]) != [1]:
    print("read_lance reads fragments that it was not asked for.")
    sys.exit(10)
assert read() == [0, 1]
