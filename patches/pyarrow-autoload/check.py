"""Import Ray Data, then see whether PyArrow unpickles a type that a schema carries."""

import os
import sys
import warnings

OPT_IN = "RAY_DATA_AUTOLOAD_PYEXTENSIONTYPE"
os.environ.pop(OPT_IN, None)
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # never start or join a cluster
os.environ["RAY_DISABLE_PYARROW_VERSION_CHECK"] = "1"  # one PyArrow serves every release
warnings.simplefilter("ignore")
try:
    import pyarrow as pa
    import ray.data  # noqa: F401
except Exception as error:
    if isinstance(error, AttributeError) and "PyExtensionType" in str(error):
        print("Ray Data cannot be imported, because this PyArrow has no PyExtensionType.")
        sys.exit(10)
    print(f"Ray Data cannot be imported: {error!r}.")
    sys.exit(77)

if not hasattr(pa, "PyExtensionType"):
    sys.exit(0)  # This PyArrow unpickles no types, and Ray Data imports with it.
if not hasattr(pa.PyExtensionType, "set_auto_load"):
    print("This PyArrow unpickles types whatever Ray does: upgrade it to 14.0.1 or later.")
    sys.exit(77)


class PickledType(pa.PyExtensionType):
    def __init__(self):
        super().__init__(pa.int64())

    def __reduce__(self):
        return PickledType, ()


try:
    schema = pa.ipc.read_schema(pa.schema({"x": PickledType()}).serialize())
except ValueError as error:
    if OPT_IN not in str(error):
        raise
    sys.exit(0)
if isinstance(schema.field("x").type, PickledType):
    print("Importing Ray Data made PyArrow unpickle the types in any file that it reads.")
    sys.exit(10)
