"""Finish the input of a sort while a read in another branch holds both CPUs of a cluster."""

import inspect
import sys
from unittest import mock

try:
    from ray.data import DataContext
    from ray.data._internal.execution import streaming_executor_state as executor
    from ray.data._internal.execution.interfaces.physical_operator import DataOpTask
    from ray.data._internal.execution.operators.base_physical_operator import AllToAllOperator
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not getattr(DataContext.get_current(), "_max_num_blocks_in_streaming_gen_buffer", None):
    print("This Ray's tasks do not wait for their output to be read.")
    sys.exit(20)

ray = mock.patch.object(executor, "ray").start()
ray.wait = lambda refs, **_: (refs, [])


def branches(cpus):
    ray.cluster_resources.return_value = {"CPU": cpus}
    ray.available_resources.return_value = {"CPU": cpus - 2}
    sort = type(AllToAllOperator.__name__, (mock.MagicMock,), {})()
    read, task = mock.MagicMock(), mock.MagicMock(spec=DataOpTask)
    task.on_data_ready.return_value = task.task_index.return_value = 0
    for op, tasks in ((read, [task, task]), (sort, [])):
        op.configure_mock(name="", input_dependencies=[], output_dependencies=[], has_next=bool)
        op.get_active_tasks.return_value = tasks
        op.current_logical_usage().cpu = op.current_processor_usage().cpu = len(tasks)
    topology = {op: mock.MagicMock(inputs_done_called=op is read) for op in (read, sort)}
    for state in topology.values():
        del state.waits_for_a_cpu, state.cpu_free_since
    executor.update_operator_states(topology)
    return topology, sort, read, task


def call(function, **known):
    names = inspect.signature(function).parameters
    return function(**{name: known.get(name, mock.MagicMock()) for name in names})


topology, sort, read, task = branches(cpus=2)
if sort.all_inputs_done.called:
    print("The sort waits for a CPU, in the thread that the tasks with the CPUs wait for.")
    sys.exit(10)

# No new task starts, and the running ones are read although their operator has no budget left.
resources, policy = mock.MagicMock(), mock.Mock()
resources.op_resource_allocator = policy
policy.max_task_output_bytes_to_read.return_value = 0
known = {"topology": topology, "resource_manager": resources, "backpressure_policies": [policy]}
assert call(executor.select_operator_to_run, **known) is None
assert resources.mock_calls == policy.mock_calls == []
call(executor.process_completed_tasks, **known, max_errored_blocks=0)
assert task.on_data_ready.call_args.args[0] is None

read.current_logical_usage().cpu = read.current_processor_usage().cpu = 1
ray.available_resources.return_value = {"CPU": 1}
for now in (1, 2):
    assert not sort.all_inputs_done.called
    with mock.patch("time.monotonic", return_value=now):
        executor.update_operator_states(topology)
assert sort.all_inputs_done.called
assert branches(cpus=8)[1].all_inputs_done.called
