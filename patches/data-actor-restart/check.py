"""Give a pool its last input while its only actor restarts."""

import inspect
import sys
from unittest import mock

try:
    import pyarrow as pa
    import ray
    from ray.core.generated.gcs_pb2 import ActorTableData
    from ray.data._internal.execution.interfaces import PhysicalOperator, RefBundle, ref_bundle
    from ray.data._internal.execution.operators.actor_pool_map_operator import ActorPoolMapOperator
    from ray.data.block import BlockAccessor
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not {"update_resource_usage", "_dispatch_tasks"} <= set(vars(ActorPoolMapOperator)):
    print("This Ray queues no inputs for actors that restart.")
    sys.exit(20)


def bundle(rows):
    metadata = BlockAccessor.for_block(pa.table({"x": range(rows)})).get_metadata()
    entry = getattr(ref_bundle, "BlockEntry", lambda *pair: pair)
    more = {"schema": None} if "schema" in inspect.signature(RefBundle).parameters else {}
    return RefBundle([entry(ray.ObjectRef.from_random(), metadata)], owns_blocks=False, **more)


known = {
    "map_transformer": mock.MagicMock(),
    "input_op": mock.MagicMock(PhysicalOperator, _output_dependencies=[]),
    "data_context": ray.data.DataContext.get_current(),
    "target_max_block_size": None,
    "compute_strategy": ray.data.ActorPoolStrategy(size=1),
    "ray_remote_args": {"num_cpus": 1},
}
wanted = inspect.signature(ActorPoolMapOperator).parameters
operator = ActorPoolMapOperator(**{name: known[name] for name in known if name in wanted})
operator._started, operator._actor_locality_enabled = True, False
operator._output_queue = mock.MagicMock(**{"has_next.return_value": False})
operator._submit_data_task = submit = mock.Mock()

actor, ready = mock.Mock(), ray.ObjectRef.from_random()
operator._actor_pool.add_pending_actor(actor, ready)
with mock.patch("ray.get", return_value="node"):
    operator._actor_pool.pending_to_running(ready)

actor._get_local_state.return_value = ActorTableData.ActorState.RESTARTING
operator.update_resource_usage()
last = bundle(1)
last.get_preferred_object_locations = dict
operator._add_bundled_input(last)
operator.all_inputs_done()
if not submit.called and operator.completed():
    print("A pool whose actor restarts counts as complete, and drops its last input.")
    sys.exit(10)

actor._get_local_state.return_value = ActorTableData.ActorState.ALIVE
operator.update_resource_usage()
if submit.call_count != 1:
    print("An actor that has restarted never gets the input that waited for it.")
    sys.exit(10)
