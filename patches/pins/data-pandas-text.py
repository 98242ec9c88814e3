"""Ray Data joins text from a pandas frame with text from an Arrow table, and encodes text."""

import sys
from importlib import metadata


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    if int(metadata.version("pandas").partition(".")[0]) < 3:
        sys.exit(0)
    import pandas as pd
    import pyarrow as pa
    from ray.data._internal.delegating_block_builder import DelegatingBlockBuilder
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {str(error).splitlines()[0]}")

frame, builder = pd.DataFrame({"text": ["a"]}), DelegatingBlockBuilder()
try:
    builder.add_block(BlockAccessor.for_block(frame).to_arrow())
    builder.add_block(pa.table({"text": ["b"]}))
    builder.build()
except Exception as error:
    if "large_string" in f"{error} {error.__cause__}":
        stop(10, "Ray Data cannot join pandas text with Arrow text.")
    stop(77, f"Another defect is in the way: {error!r}")

try:
    from ray.data.preprocessors import OneHotEncoder

    encoder = OneHotEncoder(["text"])
    encoder.stats_ = {"unique_values(text)": {"a": 0}}  # fitting it would need a cluster
    encoder._transform_pandas(frame)
except Exception as error:
    if "for dtype 'str'" in str(error):
        stop(10, "OneHotEncoder fails on text with this pandas.")
    stop(77, f"Another defect is in the way: {error!r}")
