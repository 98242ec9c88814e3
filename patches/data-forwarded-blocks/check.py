"""Let an all-to-all operator pass on a block that another process owns, and make one more."""

import sys
from unittest import mock

try:
    import ray.data
    from ray.data._internal.execution.interfaces import ref_bundle
    from ray.data._internal.execution.operators import base_physical_operator as operators
    from ray.data.block import BlockMetadata
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

counting = sys.modules.get("ray.data._internal.execution.block_ref_counter")
if not counting:
    sys.exit(20)  # This Ray does not watch its blocks.


def bundle():
    about = BlockMetadata(num_rows=1, size_bytes=8, input_files=None, exec_stats=None)
    entry = getattr(ref_bundle, "BlockEntry", lambda *pair: pair)(
        ray.ObjectRef.from_random(), about
    )
    return ref_bundle.RefBundle((entry,), schema=None, owns_blocks=False)


borrowed, made = bundle(), bundle()


def watch(ref, callback):
    """As Ray's core does it."""
    if ref in borrowed.block_refs:
        raise PermissionError
    return True


operator = mock.MagicMock(id="shuffle", _block_ref_counter=counting.BlockRefCounter(watch))
operator.__class__ = operators.AllToAllOperator
operator._input_buffer = operators.FIFOBundleQueue([borrowed])
operator._bulk_fn = lambda bundles, _: ([*bundles, made], {})
try:
    operators.AllToAllOperator.all_inputs_done(operator)
except PermissionError:
    print("An all-to-all operator cannot pass on a block that another process owns.")
    sys.exit(10)
assert len(operator._output_buffer) == 2
