"""Join a block of empty lists to one that holds that column as pickled objects."""

import sys

try:
    import pyarrow as pa
    from ray.data import extensions
    from ray.data._internal.arrow_block import ArrowBlockBuilder
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(extensions, "ArrowPythonObjectArray"):
    print("This Ray holds no objects in Arrow blocks.")
    sys.exit(20)

builder = ArrowBlockBuilder()
builder.add_block(pa.table({"x": extensions.ArrowPythonObjectArray.from_objects([[1, "a"]])}))
builder.add_block(pa.table({"x": [[], None]}))
found = builder.build()["x"].to_pylist()
if found != [[1, "a"], [], None]:
    print(f"The rows [1, 'a'], [] and None become {found}.")
    sys.exit(10)
