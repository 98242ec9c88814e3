"""Add, select and rename columns after a read of Parquet, and run the optimized steps."""

import sys
from pathlib import Path
from unittest import mock

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
    from ray.data import DataContext, Dataset
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

try:
    from ray.data._internal.logical.rules.projection_pushdown import ProjectionPushdown
except ImportError:
    print("This Ray does not optimize projections.")
    sys.exit(20)

from ray.data._internal.datasource.parquet_datasource import ParquetDatasource
from ray.data._internal.logical.interfaces import LogicalPlan
from ray.data._internal.logical.operators.read_operator import Read
from ray.data._internal.planner import plan_udf_map_op
from ray.data.datasource.partitioning import Partitioning
from ray.data.expressions import col, lit

context = DataContext.get_current()
mock.patch.multiple("ray", put=lambda value: value, get=lambda value: value).start()
Path("table").mkdir(parents=True)
pq.write_table(pa.table({"a": [1], "b": [5]}), "table/rows.parquet")
kind = ParquetDatasource
with mock.patch(f"{kind.__module__}._fetch_file_infos", lambda files, **_: [None] * len(files)):
    source = kind(str(Path("table").resolve()), partitioning=Partitioning("hive"))


class CaughtError(Exception):
    pass


def first_argument(module, name, function, *arguments):
    """What the function hands to that part of Ray. Going further would need a cluster."""

    def catch(argument, *_, **__):
        raise CaughtError(argument)

    try:
        with mock.patch(f"{module}.{name}", catch):
            function(*arguments)
    except CaughtError as caught:
        return caught.args[0]
    raise AssertionError(f"{function} did not call {name}")


def expect(wanted, *calls):
    """Optimize and run these calls after the read. Returns the columns that were read."""
    last = Read(source, source, 1)
    for method, *arguments in calls:
        dataset = object.__new__(Dataset)
        dataset._plan, dataset._context = mock.Mock(_context=context), context
        dataset._logical_plan, dataset._current_executor = mock.Mock(dag=last), None
        last = first_argument(Dataset.__module__, "LogicalPlan", method, dataset, *arguments)
    read, *steps = ProjectionPushdown().apply(LogicalPlan(last, context)).dag.post_order_iter()
    (task,) = (getattr(read, "datasource", None) or read._datasource).get_read_tasks(1)
    (table,) = task()
    columns = table.column_names
    for step in steps:
        wrapper = plan_udf_map_op.__name__, "_generate_transform_fn_for_map_block"
        plan = plan_udf_map_op.plan_project_op
        table = first_argument(*wrapper, plan, step, [mock.Mock()], context)(table)
    if table.to_pylist() != [wanted] or table.num_columns != len(wanted):
        names = ", ".join(call[0].__name__ for call in calls)
        print(
            f"After {names}, the row has {table.column_names}: {table.to_pylist()}, not {wanted}."
        )
        sys.exit(10)
    return columns


add, select, rename = Dataset.with_column, Dataset.select_columns, Dataset.rename_columns
expect({"a": 4, "b": 5}, (add, "a", col("a") + 1), (add, "a", col("a") * 2))
expect({"c": 1, "b": 5}, (rename, {"a": "c"}))
expect({"a": 0, "b": 5}, (add, "a", lit(0)))
expect({"c": 2, "d": 4}, (add, "c", col("a") + 1), (select, ["c"]), (add, "d", col("c") * 2))
assert len(expect({"c": 1}, (rename, {"a": "c"}), (select, ["c"]))) == 1
assert expect({"b": 5}, (rename, {"a": "c"}), (select, ["b"])) == ["b"]
