"""Copy a column and rename the copy, as one fused step."""

import sys
from unittest import mock

try:
    import pyarrow as pa
    from ray.data import DataContext
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

try:
    from ray.data._internal.logical.interfaces import LogicalPlan
    from ray.data._internal.logical.operators.input_data_operator import InputData
    from ray.data._internal.logical.operators.map_operator import Project
    from ray.data._internal.logical.rules.projection_pushdown import ProjectionPushdown
    from ray.data._internal.planner.plan_expression.expression_evaluator import eval_projection
    from ray.data.expressions import col, star
except ImportError:
    print("This Ray does not rename columns by expressions.")
    sys.exit(20)


def after(*expressions):
    last = InputData(input_data=[])
    for each in expressions:
        try:
            last = Project(last, exprs=[star(), each])
        except TypeError:
            last = Project(input_dependencies=[last], exprs=[star(), each])
    with mock.patch.object(InputData, "infer_schema", return_value=None):
        plan = ProjectionPushdown().apply(LogicalPlan(last, DataContext.get_current()))
    table = pa.table({"a": [1]})
    for step in list(plan.dag.post_order_iter())[1:]:
        table = eval_projection(step.exprs, table)
    return table.to_pylist()


rename = col("c")._rename("d")
for first, wanted in ((col("a").alias("c"), {"a": 1, "d": 1}), (col("a")._rename("c"), {"d": 1})):
    if after(first, rename) != [wanted]:
        print(f"The row should be {wanted}, and is {after(first, rename)}.")
        sys.exit(10)
