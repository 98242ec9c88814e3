"""Shuffle locally, with a buffer that is little larger than a batch."""

import sys
from unittest import mock

try:
    import pyarrow as pa
    from ray.data._internal import batcher
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

# Later releases ask the cluster for the size of its store, to warn of spilling.
with mock.patch.object(batcher, "get_total_obj_store_mem_on_node", return_value=2**40, create=True):
    shuffler = batcher.ShufflingBatcher(10, 12, 0)

batches = []
for start in range(0, 140, 7):
    shuffler.add(pa.table({"x": range(start, start + 7)}))
    while shuffler.has_batch():
        batches.append(shuffler.next_batch()["x"].to_pylist())
shuffler.done_adding()
while shuffler.has_any():
    batches.append(shuffler.next_batch()["x"].to_pylist())

sizes = [len(batch) for batch in batches]
if set(sizes) != {10} or sorted(row for batch in batches for row in batch) != list(range(140)):
    print(f"140 rows in batches of 10 come as {sizes}.")
    sys.exit(10)
