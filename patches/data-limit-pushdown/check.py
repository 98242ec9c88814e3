"""The optimizer leaves a limit after a map_batches, whose function may drop or add rows."""

import inspect
import sys
from unittest import mock

try:
    from ray.data import DataContext, Dataset
    from ray.data._internal.logical.interfaces import LogicalPlan
    from ray.data._internal.logical.operators.input_data_operator import InputData
    from ray.data._internal.logical.optimizers import LogicalOptimizer
except (ImportError, AttributeError) as error:
    print(f"Ray Data cannot be imported: {error}")
    sys.exit(77)

context = DataContext.get_current()


class PlannedError(Exception):
    pass


def planned(operator, *_, **__):
    raise PlannedError(operator)


def then(operator, method, *arguments):
    """The operator that a method of Dataset adds. Making the new Dataset would need a cluster."""
    dataset = object.__new__(Dataset)
    dataset._plan, dataset._context = mock.Mock(_context=context), context
    dataset._logical_plan, dataset._current_executor = mock.Mock(dag=operator), None
    try:
        with mock.patch("ray.data.dataset.LogicalPlan", planned):
            method(dataset, *arguments)
    except PlannedError as plan:
        return plan.args[0]
    raise AssertionError(f"{method} made no plan")


def odd_rows(batch):
    return {"id": batch["id"][1::2]}


last = then(then(InputData(input_data=[]), Dataset.map_batches, odd_rows), Dataset.limit, 5)
takes_context = "context" in inspect.signature(LogicalPlan).parameters
plan = LogicalOptimizer().optimize(LogicalPlan(last, *[context] * takes_context))
if "MapBatches" in plan.dag.name:
    print("A limit is moved ahead of map_batches, and so counts the wrong rows.")
    sys.exit(10)
assert "limit" in plan.dag.name.lower(), plan.dag
