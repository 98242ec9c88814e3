"""Partition blocks by hash whose keys are equal, but have other types."""

import sys
from functools import partial
from importlib import import_module
from importlib.util import find_spec

OPERATORS = "ray.data._internal.execution.operators"
try:
    import pyarrow as pa

    if not find_spec(f"{OPERATORS}.hash_shuffle"):
        print("This Ray has no shuffle by hash.")
        sys.exit(20)
    partition = import_module(f"{OPERATORS}.hash_shuffle").hash_partition
    by_type = import_module("ray.data._internal.arrow_ops.transform_pyarrow").hash_partition
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

KEYS, PARTS, PRICE = ["key", "other"], 97, pa.decimal128(5, 2)
ways = [partial(partition, hash_cols=KEYS, num_partitions=PARTS)]
if find_spec(f"{OPERATORS}.hash_shuffle_v2"):
    ways.append(import_module(f"{OPERATORS}.hash_shuffle_v2")._make_hash_partition_fn(KEYS, PARTS))

numbers, words = list(range(-20, 20)), [f"w{number}" for number in range(40)]
times = pa.array(numbers, pa.timestamp("s"))
ALIKE = [
    [pa.array(numbers), pa.array(numbers, "float64"), pa.array([*numbers, None], "int32")],
    [pa.array(words), pa.array(words, "large_string"), pa.array(words).dictionary_encode()],
    [times, times.cast(pa.timestamp("ns"))],
    [pa.nulls(1), pa.nulls(1, "int64"), pa.nulls(1, "string"), pa.nulls(1, PRICE)],
    [pa.array(numbers, PRICE), pa.array([*numbers, None], PRICE)],
]
for way in ways:
    for arrays in ALIKE:
        places = {}
        for keys in arrays:
            found = way(pa.table({"key": keys, "other": ["a"] * len(keys), "id": range(len(keys))}))
            ids = [(at, number) for at in found for number in found[at]["id"].to_pylist()]
            assert sorted(number for _, number in ids) == list(range(len(keys)))
            assert len(found) > len(keys) / 4, "the keys are not spread"
            for at, number in ids:
                if places.setdefault(number, at) != at:
                    print(f"Equal keys of {arrays[0].type} and {keys.type} go to two partitions.")
                    sys.exit(10)

# The usual keys stay where Ray's own hash puts them, even beside a missing one.
for keys in (numbers, words):
    usual, more = (pa.table({"key": each, "other": each}) for each in (keys, [*keys, None]))
    found = {at: part.drop_null() for at, part in ways[0](more).items()}
    wanted = by_type(usual, hash_cols=KEYS, num_partitions=PARTS)
    assert {at: part for at, part in found.items() if len(part)} == wanted
