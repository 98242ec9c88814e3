"""Gather blocks for a repartition by rows, of which the last is empty."""

import inspect
import sys

try:
    import pyarrow as pa
    import ray
    from ray.data._internal.execution.interfaces import RefBundle, ref_bundle
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

try:
    from ray.data._internal.streaming_repartition import StreamingRepartitionRefBundler
except ImportError:
    print("This Ray does not gather blocks for a repartition by rows.")
    sys.exit(20)


def bundle(rows):
    metadata = BlockAccessor.for_block(pa.table({"x": range(rows)})).get_metadata()
    entry = getattr(ref_bundle, "BlockEntry", lambda *pair: pair)
    more = {"schema": None} if "schema" in inspect.signature(RefBundle).parameters else {}
    return RefBundle([entry(ray.ObjectRef.from_random(), metadata)], owns_blocks=False, **more)


for sizes in [0], [10, 0], [3, 0]:
    bundler, rows = StreamingRepartitionRefBundler(10), 0
    for size in sizes:
        bundler.add_bundle(bundle(size))
    bundler.done_adding_bundles()
    while bundler.has_bundle():
        rows += bundler.get_next_bundle()[1].num_rows()
    if bundler.num_blocks() or rows != sum(sizes):
        print(f"Of blocks with {sizes} rows, the last is never passed on.")
        sys.exit(10)
