"""Values stay on their rows in a frame whose index runs backwards, or repeats a label."""

import inspect
import sys
import traceback
from unittest import mock


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import numpy as np
    import pandas as pd
    import ray.data.extensions
    from ray.data.block import BlockAccessor
    from ray.data.preprocessors import Concatenator, FeatureHasher, OneHotEncoder
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")


def make(cls, **options):
    known = inspect.signature(cls.__init__).parameters
    return cls(**{name: value for name, value in options.items() if name in known})


def concatenator(frame):
    return make(Concatenator, columns=["n"], include=["n"])._transform_pandas(frame)


def hasher(frame):
    hasher = make(FeatureHasher, columns=["n"], num_features=1, output_column="n")
    return hasher._transform_pandas(frame)


def encoder(frame):
    encoder = OneHotEncoder(["text"])
    encoder.stats_ = {"unique_values(text)": {"a": 0, "b": 1, "c": 2}}  # fitting needs a cluster
    return encoder._transform_pandas(frame)


def zipped(frame):
    return BlockAccessor.for_block(frame).zip(pd.DataFrame({"other": [4, 5, 6]}))


def tensors(frame):
    frame["x"] = ray.data.extensions.TensorArray(np.eye(3))
    return BlockAccessor.for_block(frame).to_pandas()


def row_numbers(frame):
    try:
        from ray.data._internal.execution.interfaces.task_context import TaskContext
        from ray.data._internal.planner.plan_expression.expression_evaluator import eval_expr
        from ray.data.expressions import monotonically_increasing_id
    except ImportError:
        return frame
    task = mock.Mock(kwargs={}, task_idx=0)
    with mock.patch.object(TaskContext, "get_current", return_value=task):
        numbers = eval_expr(monotonically_increasing_id(), frame)
    return BlockAccessor.for_block(frame).fill_column("number", numbers)


def rows(operation, index):
    result = operation(pd.DataFrame({"n": [1, 2, 3], "text": ["a", "b", "c"]}, index=index))
    return [[np.asarray(value).tolist() for value in column] for _, column in result.items()]


wrong = []
for operation in (concatenator, hasher, encoder, zipped, tensors, row_numbers):
    try:
        expected = rows(operation, None)
        if any(rows(operation, index) != expected for index in ([2, 1, 0], [0, 0, 1])):
            wrong.append(operation.__name__)
    except TypeError as error:
        if "for dtype" not in str(error):
            raise
        traceback.print_exc()
        wrong.append(operation.__name__)
    except AttributeError as error:
        # Without data-pandas3 and data-numpy2, some cannot run at all on today's packages.
        if "SettingWithCopyWarning" not in str(error) and "VisibleDep" not in str(error):
            raise
if wrong:
    stop(10, f"These put values on the wrong rows, or fail to store them: {', '.join(wrong)}.")
