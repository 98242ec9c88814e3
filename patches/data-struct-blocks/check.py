"""Join blocks whose structs differ: one is missing, a field is all None, or a field comes late."""

import sys
import traceback

try:
    import numpy as np
    import pyarrow as pa
    from ray.data._internal.arrow_ops.transform_pyarrow import concat, unify_schemas
    from ray.data.extensions import ArrowTensorArray
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def joined(*blocks):
    return concat([pa.table({"s": rows}) for rows in blocks])["s"].to_pylist()


try:
    joined([{"a": 1}], [{"b": 2}])
except (AssertionError, RuntimeError, ValueError, pa.ArrowException):
    sys.exit(0)  # This Ray joins no structs that differ.

rows = joined([{"a": 1}, None], [{"b": 2}])
if rows[1] is not None:
    print(f"A missing struct becomes {rows[1]} when blocks are joined.")
    sys.exit(10)
assert rows == [{"a": 1, "b": None}, None, {"a": None, "b": 2}], rows
for value in ({"x": 1}, 1):
    try:
        rows = joined([{"a": None}, None], [{"a": value}])
    except (TypeError, ValueError):
        traceback.print_exc()
        print("Blocks cannot be joined if a struct's field is all None in one of them.")
        sys.exit(10)
    assert rows == [{"a": None}, None, {"a": value}], rows


def schema(fields):
    """Tensors of different shapes make Ray unify the schemas itself."""
    tensors = ArrowTensorArray.from_numpy(np.ones((1, len(fields))))
    return pa.table({"t": tensors, "s": [dict.fromkeys(fields, 1)]}).schema


unified = unify_schemas([schema("a"), schema("ab"), schema("abc")])
if [field.name for field in unified.field("s").type] != ["a", "b", "c"]:
    print("A struct's field that first appears in the third block is left out of the schema.")
    sys.exit(10)
