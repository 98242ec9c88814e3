"""Let a write fail half way with an error that Ray retries, and read the file."""

import sys
from pathlib import Path
from unittest import mock

try:
    import pyarrow as pa
    from ray.data.block import BlockAccessor
    from ray.data.datasource import BlockBasedFileDatasink, RowBasedFileDatasink
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

failures = []


def write(sink, rows, file):
    file.write(b"1\n")
    if failures:
        raise failures.pop()
    file.write(b"2\n")


class Blocks(BlockBasedFileDatasink):
    write_block_to_file = write


class Rows(RowBasedFileDatasink):
    write_row_to_file = write


for kind in (Blocks, Rows):
    failures.append(OSError("AWS Error INTERNAL_FAILURE"))
    folder = Path(kind.__name__).resolve()
    folder.mkdir()
    sink = kind(str(folder), file_format="txt", dataset_uuid="rows")
    task = mock.Mock(task_idx=0, kwargs={"write_uuid": "rows"})
    with mock.patch("time.sleep"):
        sink.write_block(BlockAccessor.for_block(pa.table({"a": [1]})), 0, task)
    (file,) = folder.iterdir()
    lines = file.read_text().split()
    if lines != ["1", "2"]:
        print(f"After a retry, the file of lines 1 and 2 holds {', '.join(lines)}.")
        sys.exit(10)
