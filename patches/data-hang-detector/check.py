"""See whether the scheduling loop asks the dashboard about each task that is running well."""

import sys
import threading
from unittest import mock

try:
    import ray.data
    from ray.util.state import StateApiClient
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

context = ray.data.DataContext.get_current()
enabled = getattr(getattr(context, "issue_detectors_config", None), "detectors", [])
hanging = [kind for kind in enabled if "Hanging" in kind.__name__]
if not hanging:
    sys.exit(20)  # This Ray does not look for hanging tasks.

asking = []
StateApiClient.__init__ = lambda *_, **__: None
StateApiClient.get = lambda *_, **__: asking.append(threading.current_thread())

tasks = {index: mock.Mock(bytes_outputs=0) for index in range(20)}
operator = mock.MagicMock(id="map")
operator.execution_finished.return_value = operator.has_execution_finished.return_value = False
operator.get_active_tasks.return_value = [
    mock.Mock(**{"task_index.return_value": index}) for index in tasks
]
operator.metrics._running_tasks = tasks
operator.metrics._op_task_duration_stats.count.return_value = 0
executor = mock.Mock(_topology={operator: mock.Mock()}, _data_context=context)
(kind,) = hanging
(
    kind.from_executor(executor) if hasattr(kind, "from_executor") else kind(executor, context)
).detect()
if waits := asking.count(threading.current_thread()):
    print(f"With 20 tasks running, the scheduling loop waits for the dashboard {waits} times.")
    sys.exit(10)
