"""Join a block of empty lists to one that has only missing values, or pickled objects."""

import sys

try:
    import pyarrow as pa
    from ray.data import extensions
    from ray.data._internal.arrow_block import ArrowBlockBuilder
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

cases = [[pa.nulls(1)], [pa.nulls(1), pa.array([[1]])]]
if hasattr(extensions, "ArrowPythonObjectArray"):
    cases.append([extensions.ArrowPythonObjectArray.from_objects([[1, "a"]])])
for others in cases:
    builder, columns = ArrowBlockBuilder(), [*others, pa.array([[], None])]
    for column in columns:
        builder.add_block(pa.table({"x": column}))
    found = builder.build()["x"].to_pylist()
    wanted = [value for column in columns for value in column.to_pylist()]
    if found != wanted:
        print(f"The rows {wanted} become {found}.")
        sys.exit(10)
