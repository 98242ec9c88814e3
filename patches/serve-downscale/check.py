"""See what the scheduler, which chooses the replicas to stop, hears of one that is starting."""

import sys
import time
from unittest import mock

try:
    from ray.serve._private import deployment_state as states
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

replica = mock.MagicMock(_start_time=time.time(), gang_context=None)
replica.check_started.return_value = (states.ReplicaStartupStatus.PENDING_INITIALIZATION, None)
deployment = mock.MagicMock(_replica_constructor_retry_counter=0)
deployment._target_state.num_replicas = deployment._target_state.target_num_replicas = 1
deployment._replicas.pop.return_value = [replica]
states.DeploymentState._check_startup_replicas(deployment, states.ReplicaState.STARTING)
assert replica.check_started.called
if deployment._deployment_scheduler.on_replica_running.called:
    print("A replica whose constructor is running counts as one that serves, when scaling down.")
    sys.exit(10)
