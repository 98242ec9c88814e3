"""Make a block of a batch whose values NumPy would change to give them one type."""

import sys
from unittest import mock

try:
    import pyarrow as pa
    from ray.data._internal import table_block
    from ray.data._internal.delegating_block_builder import DelegatingBlockBuilder
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

COLUMNS = [
    ["a", "b"],
    ["a", 1, 0.5],
    ["a\0", "b"],
    [2**63 + 1, 1],
    [2**63 + 1, -1],
    [[["a", 1]], [["b", 2]]],
]


def plain(value):
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(map(plain, value)) if isinstance(value, list) else value


for values in COLUMNS:
    block = BlockAccessor.for_block(BlockAccessor.batch_to_block({"x": values}))
    found = [plain(row["x"]) for row in block.iter_rows(True)]
    if found != values:
        print(f"The column {values} becomes {found}.")
        sys.exit(10)
    # A function that takes Arrow batches gets the same values, and can return them.
    batch = block.to_batch_format("pyarrow")
    frame = BlockAccessor.for_block(BlockAccessor.batch_to_block(batch)).to_pandas()
    if not isinstance(batch, pa.Table) or list(map(plain, frame["x"])) != values:
        print(f"After an Arrow batch, the column {values} is {list(frame['x'])}.")
        sys.exit(10)

# Rows are converted at the end, or as soon as they are large. Measuring one needs a cluster.
for size in (0, 2**40):
    table_block.SizeEstimator = lambda size=size: mock.Mock(
        size_bytes=mock.Mock(side_effect=[0, *[size] * 9])
    )
    builder = DelegatingBlockBuilder()
    for value in ("a", 1):
        builder.add({"x": value})
    found = [row["x"] for row in BlockAccessor.for_block(builder.build()).iter_rows(True)]
    if found != ["a", 1]:
        print(f"The rows 'a' and 1 become {found}.")
        sys.exit(10)
