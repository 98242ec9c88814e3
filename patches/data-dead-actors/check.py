"""Let a pool's only actor die while it restarts, and see whether the pool makes room."""

import inspect
import sys
from unittest import mock

try:
    import ray.data
    from ray.core.generated.gcs_pb2 import ActorTableData
    from ray.data._internal.execution.interfaces import ExecutionResources, PhysicalOperator
    from ray.data._internal.execution.operators import actor_pool_map_operator as module
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

Operator = module.ActorPoolMapOperator
refresh = vars(Operator).get("refresh_state") or vars(Operator).get("update_resource_usage")
if refresh is None:
    print("This Ray does not follow the states of a pool's actors.")
    sys.exit(20)

module.get_draining_nodes = module.get_actor_locations = lambda *_: {}
source = mock.MagicMock(PhysicalOperator, _output_dependencies=[])
source.num_output_splits = lambda: 1
known = {
    "map_transformer": mock.MagicMock(),
    "input_op": source,
    "data_context": ray.data.DataContext.get_current(),
    "target_max_block_size": None,
    "compute_strategy": ray.data.ActorPoolStrategy(size=1),
    "ray_remote_args": {"num_cpus": 1, "max_restarts": 1},
}
wanted = inspect.signature(Operator).parameters
operator = Operator(**{name: known[name] for name in known if name in wanted})

pool, actor, ready = operator._actor_pool, mock.Mock(), ray.ObjectRef.from_random()
add = getattr(pool, "_add_pending_actor", None) or pool.add_pending_actor
more = [ExecutionResources(cpu=1)] if "resource_usage" in inspect.signature(add).parameters else []
add(actor, ready, *more)
getattr(pool, "_actor_to_logical_id", {})[actor] = "only"
with mock.patch("ray.get", return_value="node"):
    pool.pending_to_running(ready)

for state, size in {"ALIVE": 1, "RESTARTING": 1, "DEAD": 0}.items():
    actor._get_local_state.return_value = ActorTableData.ActorState.Value(state)
    try:
        refresh(operator)
    except AssertionError:
        if state == "DEAD":
            break  # Earlier releases fail the job.
        raise
    if pool.current_size() != size:
        print(f"A pool whose only actor is {state} counts {pool.current_size()} actors.")
        sys.exit(10)
