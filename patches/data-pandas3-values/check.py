"""Rows and NumPy batches of a pandas block keep missing text as None, and can be written to."""

import sys


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import pandas as pd
    import ray.data.extensions  # noqa: F401
    from ray.air.util.data_batch_conversion import _convert_batch_type_to_numpy
    from ray.data._internal.pandas_block import PandasBlockBuilder
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")

block = BlockAccessor.for_block(pd.DataFrame({"n": [1, 2], "text": ["a", None]}))
batch = block.to_numpy()
last_row = list(block.iter_rows(public_row_format=True))[-1]
if isinstance(batch["text"][1], float) or isinstance(last_row["text"], float):
    stop(10, "With this pandas, missing text reaches map and map_batches as NaN.")
if not batch["n"].flags.writeable:
    stop(10, "With this pandas, map_batches cannot write to a NumPy batch.")
assert last_row == {"n": 2, "text": None}, last_row

builder = PandasBlockBuilder()
for texts in (["a", None], [None, None]):
    builder.add_block(pd.DataFrame({"text": texts}))
if list(BlockAccessor.for_block(builder.build()).to_numpy()["text"]) != ["a", None, None, None]:
    stop(10, "With this pandas, missing text becomes NaN when blocks are joined.")
frame = pd.DataFrame({"n": [1, 2], "text": ["a", None]})
if list(_convert_batch_type_to_numpy(frame)["text"]) != ["a", None]:
    stop(10, "With this pandas, missing text reaches a preprocessor or a predictor as NaN.")
