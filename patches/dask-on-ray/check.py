"""Dask on Ray computes a graph with its annotations, here in one process, and shuffles by tasks."""

import sys
import traceback
from importlib.util import find_spec
from operator import add
from unittest import mock

try:
    import dask
except ImportError:
    print("Dask is not installed.")
    sys.exit(77)

if not (find_spec("pandas") and find_spec("pyarrow")):
    for name in ("", ".core", ".shuffle"):
        sys.modules[f"dask.dataframe{name}"] = mock.Mock(spec=["_concat", "shuffle_group"])
# Of Ray, only ray.util.dask is loaded, since no task leaves this process.
(folder,) = find_spec("ray").submodule_search_locations
ray = sys.modules["ray"] = mock.Mock(ObjectRef=type("ObjectRef", (), {}), get=list)
ray.remote = lambda function: function
sys.modules["ray.util"] = mock.Mock(__path__=[f"{folder}/util"], __spec__=None)
try:
    from ray.util.dask import scheduler
except ImportError as error:
    if "_execute_task" not in str(error):
        print(f"Dask on Ray cannot be imported: {str(error).splitlines()[0]}")
        sys.exit(77)
    traceback.print_exc()
    print(f"Dask on Ray cannot be imported with Dask {dask.__version__}.")
    sys.exit(10)

with dask.annotate(ray_remote_args={"num_cpus": 3}):
    three = dask.delayed(add)(1, 2)
total = dask.delayed(sum)([three, dask.delayed(4), 5])
task = mock.Mock()
task.options.return_value.remote = scheduler.dask_task_wrapper
scheduler.dask_task_wrapper = task
try:
    assert total.compute(scheduler=scheduler.ray_dask_get, optimize_graph=False) == 12
except TypeError as error:
    if "'functools.partial' object is not iterable" not in str(error):
        raise
    traceback.print_exc()
    print(f"Dask on Ray fails on a task's annotations with Dask {dask.__version__}.")
    sys.exit(10)
asked = [call.kwargs.get("num_cpus") for call in task.options.call_args_list]
assert asked[:2] == [3, None], asked

with scheduler.enable_dask_on_ray():
    method = getattr(dask.utils, "get_default_shuffle_method", lambda: "tasks")()
    with scheduler.disable_dask_on_ray():
        assert dask.config.get("dataframe.shuffle.method", None) is None
if method != "tasks":
    print("Dask on Ray shuffles through local files, which nodes do not share.")
    sys.exit(10)
