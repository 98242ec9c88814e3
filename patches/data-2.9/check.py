"""Ray Data loads its pandas types, reads a row of a frame, joins tables and opens Parquet."""

import sys
from pathlib import Path
from unittest import mock


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import pandas as pd
    import pyarrow as pa
    import ray.data
    import ray.data.extensions
    from ray.data._internal.arrow_ops import transform_pyarrow
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    if "ExtensionArrayFormatter" in str(error):
        stop(10, "Ray Data imports ExtensionArrayFormatter, which this pandas lacks.")
    stop(77, f"Ray Data cannot be imported: {error}")

block = BlockAccessor.for_block(pd.DataFrame({"n": [7]}))
try:
    assert next(iter(block.iter_rows(public_row_format=False)))["n"] == 7
except KeyError as error:
    if error.args != (0,):
        raise
    stop(10, "A row of a pandas block cannot be read with this pandas.")

try:
    assert transform_pyarrow.concat([pa.table({"n": [7]})] * 2).num_rows == 2
except TypeError as error:
    if "promote" not in str(error):
        raise
    stop(10, "Ray Data cannot join tables with this PyArrow.")

# The argument is refused before the file is read. Otherwise the call ends on the empty file,
# or when it asks for a cluster.
Path("empty.parquet").touch()
try:
    with mock.patch("ray.init", side_effect=RuntimeError("a check starts no cluster")):
        ray.data.read_parquet("empty.parquet")
except Exception as error:
    if "use_legacy_dataset" in str(error):
        stop(10, "read_parquet passes use_legacy_dataset, which this PyArrow refuses.")
