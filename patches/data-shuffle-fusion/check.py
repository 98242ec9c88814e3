"""Plan a shuffle after two maps that cannot be fused with each other. It can run only one."""

import inspect
import os
import sys
from unittest import mock

os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # never start or join a cluster
try:
    import ray
    from ray.data import DataContext, Dataset
    from ray.data._internal.logical.interfaces import LogicalPlan
    from ray.data._internal.logical.operators.input_data_operator import InputData
    from ray.data._internal.logical.optimizers import get_execution_plan
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

context = DataContext.get_current()
ray.put = mock.Mock()


class PlannedError(Exception):
    pass


def planned(operator, *_, **__):
    raise PlannedError(operator)


def then(operator, method, *arguments, **options):
    """The operator that a method of Dataset adds. Making the new Dataset would need a cluster."""
    dataset = object.__new__(Dataset)
    dataset._plan, dataset._context = mock.Mock(_context=context), context
    dataset._logical_plan = mock.Mock(dag=operator, context=context)
    dataset._current_executor = None
    try:
        with mock.patch("ray.data.dataset.LogicalPlan", planned):
            method(dataset, *arguments, **options)
    except PlannedError as plan:
        return plan.args[0]
    raise AssertionError(f"{method} made no plan")


def last_operator(shuffles, first_options):
    last = then(InputData(input_data=[]), Dataset.filter, lambda row: True, **first_options)
    last = then(last, Dataset.map_batches, lambda batch: batch, batch_size=100)
    last = then(last, Dataset.random_shuffle) if shuffles else last
    takes_context = "context" in inspect.signature(LogicalPlan).parameters
    plan = get_execution_plan(LogicalPlan(last, *[context] * takes_context))
    return (plan[0] if isinstance(plan, tuple) else plan).dag.name


for options in ({}, {"num_cpus": 2}):
    are_apart = "Filter" not in last_operator(False, options)
    shuffle = last_operator(True, options)
    assert "MapBatches" in shuffle or are_apart, shuffle
    if are_apart and "Filter" in shuffle:
        print("A filter before map_batches and a shuffle is never run.")
        sys.exit(10)
