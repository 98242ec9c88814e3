"""Let a write fail half way with an error that Ray retries, and read the file."""

import sys
from pathlib import Path
from unittest import mock

try:
    import pyarrow as pa
    from ray.data.block import BlockAccessor
    from ray.data.datasource import BlockBasedFileDatasink
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

failures = [OSError("AWS Error INTERNAL_FAILURE")]


class Sink(BlockBasedFileDatasink):
    def write_block_to_file(self, block, file):
        file.write(b"1\n")
        if failures:
            raise failures.pop()
        file.write(b"2\n")


folder = Path("written").resolve()
folder.mkdir()
sink = Sink(str(folder), file_format="txt", dataset_uuid="rows")
task = mock.Mock(task_idx=0, kwargs={"write_uuid": "rows"})
with mock.patch("time.sleep"):
    sink.write_block(BlockAccessor.for_block(pa.table({"a": [1, 2]})), 0, task)
(file,) = folder.iterdir()
rows = file.read_text().split()
if rows != ["1", "2"]:
    print(f"After a retry, the file of rows 1 and 2 holds {', '.join(rows)}.")
    sys.exit(10)
