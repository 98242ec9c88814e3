"""Ray Data joins text that came from a pandas frame with text that came from an Arrow table."""

import sys
from importlib import metadata

try:
    if int(metadata.version("pandas").partition(".")[0]) < 3:
        sys.exit(0)
    import pandas as pd
    import pyarrow as pa
    from ray.data._internal.arrow_ops import transform_pyarrow
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Ray Data cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)

from_pandas = BlockAccessor.for_block(pd.DataFrame({"text": ["a"]})).to_arrow()
try:
    joined = transform_pyarrow.concat([from_pandas, pa.table({"text": ["b"]})])
except Exception as error:
    if "large_string" not in f"{error} {error.__cause__}":
        print(f"Ray Data cannot join any tables: {str(error).splitlines()[0]}")
        sys.exit(77)
    print("Ray Data cannot join text from pandas with text from Arrow. If you do, pin 'pandas<3'.")
    sys.exit(10)
assert joined["text"].to_pylist() == ["a", "b"], joined
