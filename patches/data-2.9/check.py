"""Ray Data loads its pandas types, joins tables and opens Parquet."""

import sys
import traceback
from pathlib import Path
from unittest import mock


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import pyarrow as pa
    import ray.data
    from ray.data._internal.arrow_ops import transform_pyarrow
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")

defects = []
try:
    import ray.data.extensions

    assert transform_pyarrow.concat([pa.table({"n": [7]})] * 2).num_rows == 2
except (ImportError, AttributeError) as error:
    if "ExtensionArrayFormatter" not in str(error):
        stop(77, f"Ray Data cannot be imported: {error}")
    traceback.print_exc()
    defects.append("Ray Data imports ExtensionArrayFormatter, which this pandas lacks.")
except TypeError as error:
    if "promote" not in str(error):
        raise
    traceback.print_exc()
    defects.append("Ray Data cannot join tables with this PyArrow.")

# The argument is refused before the file is read. Otherwise the call ends on the empty file,
# or when it asks for a cluster.
Path("empty.parquet").touch()
try:
    with mock.patch("ray.init", side_effect=RuntimeError("a check starts no cluster")):
        ray.data.read_parquet("empty.parquet")
except Exception as error:
    if "use_legacy_dataset" in str(error):
        traceback.print_exc()
        defects.append("read_parquet passes use_legacy_dataset, which this PyArrow refuses.")

if defects:
    stop(10, defects[0])
