"""Read a map-style dataset that is shorter than its storage."""

import sys

try:
    from ray.data import read_api
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


class Truncated:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return range(5)[index]


class Stream(Truncated):
    def __iter__(self):
        return iter(range(4))


def count(dataset):
    (task,) = read_api.TorchDatasource(dataset).get_read_tasks(1)
    return sum(BlockAccessor.for_block(block).num_rows() for block in task())


if count(Truncated()) != 3:
    print(f"from_torch reads {count(Truncated())} rows of a dataset whose length is 3.")
    sys.exit(10)
assert count(Stream()) == 4
