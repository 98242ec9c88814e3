"""Aggregate an Arrow block that has a NaN, which Ray's docs say is null."""

import sys
from importlib import import_module

try:
    import pyarrow as pa
    from ray.data import aggregate
    from ray.data.block import BlockAccessor

    if not hasattr(aggregate, "Sum"):
        aggregate = import_module("ray.data._internal.aggregate")
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

BLOCK = pa.table({"key": ["a"] * 4, "x": [5.0, float("nan"), 1.0, 3.0]})
WANTED = {"Sum": 9, "Mean": 3, "Std": 2, "Min": 1, "Max": 5, "Quantile": 3}


def by_python(function):
    return function.finalize(function.accumulate_block(function.init(None), BLOCK))


def by_arrow(function):
    """The shuffle that starts no actors has its own way to aggregate."""
    step = shuffle._make_aggregating_transformer(("key",), (function,))
    merge = shuffle._make_aggregating_reduce_fn(("key",), (function,))
    (found,) = merge(0, [[step(BLOCK)]])
    return found[function.name][0].as_py()


try:
    shuffle = import_module("ray.data._internal.execution.operators.hash_aggregate_v2")
except ImportError:
    shuffle = None

for name, value in WANTED.items():
    for ignore_nulls, wanted in ((True, value), (False, None)):
        function = getattr(aggregate, name)("x", ignore_nulls=ignore_nulls)
        is_vectorized = shuffle and getattr(function, "_arrow_agg_spec", bool)()
        for way in [by_python, by_arrow] if is_vectorized else [by_python]:
            found = way(function)
            if (found if found == found else None) != wanted:
                print(f"With {ignore_nulls=}, the {name} of 5, NaN, 1 and 3 is {found}.")
                sys.exit(10)

# Some versions of PyArrow give an infinity here, so Ray must not leave it to them.
BLOCK = pa.table({"key": ["a"] * 2, "x": [float("nan"), None]})
extremes = [getattr(BlockAccessor.for_block(BLOCK), name)("x", True) for name in ("min", "max")]
if shuffle and getattr(aggregate.Max("x"), "_arrow_agg_spec", bool)():
    extremes.append(by_arrow(aggregate.Max("x")))
for found in extremes:
    if found is not None:
        print(f"The least or the greatest of nothing but NaN is {found}.")
        sys.exit(10)
