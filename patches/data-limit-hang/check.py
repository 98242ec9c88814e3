"""See what the tasks that cut a block for `limit` and `streaming_split` ask for."""

import inspect
import sys
from unittest import mock

try:
    import pyarrow as pa
    import ray
    from ray.data._internal.execution.interfaces import RefBundle, ref_bundle
    from ray.data._internal.execution.operators import output_splitter
    from ray.data._internal.execution.operators.limit_operator import LimitOperator
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


def bundle(rows):
    metadata = BlockAccessor.for_block(pa.table({"x": range(rows)})).get_metadata([], None)
    entry = getattr(ref_bundle, "BlockEntry", lambda *pair: pair)
    more = {"schema": None} if "schema" in inspect.signature(RefBundle).parameters else {}
    return RefBundle([entry(ray.ObjectRef.from_random(), metadata)], owns_blocks=False, **more)


class SubmittedError(Exception):
    """Holds the CPUs that a task asks for."""


def submit(function, args=None, kwargs=None, **options):
    raise SubmittedError(options.get("num_cpus"))


def cut_for_limit():
    operator = mock.MagicMock(_limit=1, _consumed_rows=0)
    operator.data_context = ray.data.DataContext.get_current()
    for question in operator.completed, operator.has_completed, operator._limit_reached:
        question.return_value = False
    LimitOperator._add_input_inner(operator, bundle(2), 0)


def cut_for_split():
    wanted = inspect.signature(output_splitter._split_block).parameters
    more = {"metadata": None} if "metadata" in wanted else {}
    output_splitter._split_block(ray.ObjectRef.from_random(), left_size=1, **more)


for name, cut in {"limit": cut_for_limit, "streaming_split": cut_for_split}.items():
    try:
        with mock.patch.object(ray.remote_function.RemoteFunction, "_remote", submit):
            cut()
    except SubmittedError as task:
        if task.args != (0,):
            print(f"The task that cuts a block for {name} waits for a free CPU.")
            sys.exit(10)
