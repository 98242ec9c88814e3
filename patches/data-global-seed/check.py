"""Shuffle the order of blocks with a seed, and watch Python's own generator."""

import inspect
import random
import sys
from unittest import mock

try:
    import pyarrow as pa
    import ray
    from ray.data._internal.execution.interfaces import RefBundle, ref_bundle
    from ray.data._internal.planner.randomize_blocks import generate_randomize_blocks_fn
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def bundle(rows):
    metadata = BlockAccessor.for_block(pa.table({"x": range(rows)})).get_metadata([], None)
    entry = getattr(ref_bundle, "BlockEntry", lambda *pair: pair)
    more = {"schema": None} if "schema" in inspect.signature(RefBundle).parameters else {}
    return RefBundle([entry(ray.ObjectRef.from_random(), metadata)], owns_blocks=False, **more)


def order(bundles):
    wanted = inspect.signature(generate_randomize_blocks_fn).parameters
    more = [ray.data.DataContext.get_current()] if "data_context" in wanted else []
    shuffle = generate_randomize_blocks_fn(mock.Mock(seed=7, _seed=7, seed_config=SEED), *more)
    return [each.num_rows() for each in shuffle(bundles, mock.Mock())[0]]


SEED = ray.data.RandomSeedConfig(7) if hasattr(ray.data, "RandomSeedConfig") else None
bundles = [bundle(rows) for rows in range(1, 9)]
state, first = random.getstate(), order(bundles)
if random.getstate() != state:
    print("randomize_block_order with a seed reseeds Python's own generator.")
    sys.exit(10)
if first != order(bundles) or first == sorted(first):
    print("randomize_block_order with a seed does not give one shuffled order.")
    sys.exit(10)
