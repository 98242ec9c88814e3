"""Ask a join which input may take a filter, and compare with PyArrow's join."""

import inspect
import sys
from unittest import mock

try:
    import pyarrow as pa
    import ray.data  # noqa: F401
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

try:
    from ray.data._internal.logical.operators.join_operator import Join
    from ray.data._internal.logical.rules.predicate_pushdown import PredicatePushdown
except ImportError:
    print("This Ray pushes no filter through a join.")
    sys.exit(20)

from ray.data import DataContext
from ray.data._internal.logical.interfaces import LogicalPlan
from ray.data._internal.logical.operators.input_data_operator import InputData
from ray.data._internal.logical.operators.map_operator import Filter
from ray.data.expressions import col

tables = [pa.table({"k": [1, 2], "v": [0, 9]}), pa.table({"k": [1, 2], "v": [9, 0]})]


def is_pushed(kind, name, left=None, right=None):
    inputs = [InputData(input_data=[]), InputData(input_data=[])]
    suffixes = {"left_columns_suffix": left, "right_columns_suffix": right}
    condition = col(name) > 1
    with mock.patch.object(InputData, "infer_schema", return_value=tables[0].schema):
        join = Join(*inputs, kind, ("k",), ("k",), num_partitions=1, **suffixes)
        if "input_op" in inspect.signature(Filter).parameters:
            last = Filter(input_op=join, predicate_expr=condition)
        else:
            last = Filter(input_dependencies=[join], predicate_expr=condition)
        last = PredicatePushdown().apply(LogicalPlan(last, DataContext.get_current())).dag
    if isinstance(last, Filter):
        return False

    def joined(first, second):
        return first.join(second, "k", None, kind.replace("_", " "), left, right).sort_by("k")

    test = condition.to_pyarrow()
    sides = zip(last.input_dependencies, tables)
    got = joined(*(table.filter(test) if isinstance(op, Filter) else table for op, table in sides))
    if got != joined(*tables).filter(test):
        print(f"A filter on {name} after a join ({kind}) leaves {got.to_pylist()}.")
        sys.exit(10)
    return True


is_pushed("inner", "v", left="_l")
is_pushed("right_outer", "v", right="_r")
is_pushed("inner", "v", right="_r")
assert is_pushed("inner", "k", left="_l")
