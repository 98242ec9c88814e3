"""from_pandas cuts a frame into smaller frames. The call is stopped before it needs a cluster."""

import inspect
import sys
import traceback
from unittest import mock


def stop(code, message):
    print(message)
    sys.exit(code)


class StoredError(Exception):
    """Carries the first block that was given to ray.put."""


def put(block, **_):
    raise StoredError(block)


try:
    import pandas as pd
    import ray.data
    import ray.data.extensions
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")

if "override_num_blocks" not in inspect.signature(ray.data.from_pandas).parameters:
    sys.exit(20)  # this Ray never splits a frame

try:
    with mock.patch("ray.init"), mock.patch("ray.put", put):
        frames = [{"n": [1, 2], "text": ["a", None]}, {"n": [3], "text": [None]}]
        ray.data.from_pandas(list(map(pd.DataFrame, frames)), override_num_blocks=2)
except StoredError as stored:
    block = stored.args[0]
except AttributeError as error:
    if "SettingWithCopyWarning" in str(error):
        stop(77, "The defect that data-pandas3 fixes is in the way.")
    if "'numpy.ndarray' object" not in str(error):
        raise
    traceback.print_exc()
    block = None
if not isinstance(block, pd.DataFrame):
    stop(10, "from_pandas cannot split a frame into blocks with this pandas.")
assert list(block["n"]) == [1, 2], block
assert list(BlockAccessor.for_block(block).to_numpy()["text"]) == ["a", None], block
