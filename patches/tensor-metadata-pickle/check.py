"""Read a Parquet file whose tensor column has a pickle as its shape."""

import os
import pickle
import sys

OPT_IN = "RAY_DATA_AUTOLOAD_CLOUDPICKLE_TENSOR_METADATA"
os.environ.pop(OPT_IN, None)
os.environ.pop("RAY_DATA_ARROW_EXTENSION_SERIALIZATION_CLOUDPICKLE", None)
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # never start or join a cluster
os.environ["RAY_DISABLE_PYARROW_VERSION_CHECK"] = "1"  # one PyArrow serves every release
try:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq
    from ray.data.extensions import ArrowTensorArray
except Exception as error:
    print(f"Ray Data cannot be imported: {error!r}.")
    sys.exit(77)

tensors = ArrowTensorArray.from_numpy(np.zeros((1, 2)))
pq.write_table(pa.table({"x": tensors}), "ordinary.parquet")
assert pq.read_schema("ordinary.parquet").field("x").type.shape == (2,)


def shape_read_from(serialized):
    metadata = {
        "ARROW:extension:name": tensors.type.extension_name,
        "ARROW:extension:metadata": serialized,
    }
    schema = pa.schema([pa.field("x", tensors.type.storage_type, metadata=metadata)])
    pq.write_table(pa.table([tensors.storage], schema=schema), "pickled.parquet")
    try:
        return pq.read_schema("pickled.parquet").field("x").type.shape
    except ValueError as error:
        return str(error)


# To load this, pickle has to call `range`.
CALLING = pickle.dumps(range(2, 3), protocol=0)
refusal = shape_read_from(CALLING)
if refusal == (2,):
    print("Reading a Parquet file's schema unpickled a tensor column's metadata.")
    sys.exit(10)

module = sys.modules[ArrowTensorArray.__module__]
# Earlier releases know only JSON, and Ray's own cure refuses a pickle of plain numbers too.
if OPT_IN in refusal and not hasattr(module, "_AUTOLOAD_CLOUDPICKLE_TENSOR_METADATA"):
    assert shape_read_from(pickle.dumps((2,), protocol=5)) == (2,)
    with_numpy = type(tensors.type)((np.int64(3),), pa.int8())
    assert with_numpy.__arrow_ext_serialize__() == b"[3]"
    os.environ[OPT_IN] = "1"
    assert shape_read_from(CALLING) == (2,)
