"""Ask the dashboard's data for a node that has sent no snapshot of its state, and for a worker."""

import asyncio
import sys

try:
    from ray.dashboard import utils

    try:
        from ray.dashboard.modules.node.datacenter import DataOrganizer, DataSource
    except ModuleNotFoundError:
        from ray.dashboard.datacenter import DataOrganizer, DataSource
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


async def summary():
    DataSource.nodes["one"] = {"nodeId": "one", "state": "DEAD"}
    return await DataOrganizer.get_node_info("one", get_summary=True)


if hasattr(utils, "SignalManager"):
    utils.SignalManager.freeze()  # as the dashboard does once it has started
try:
    assert asyncio.run(summary())["raylet"]["state"] == "DEAD"
except KeyError as error:
    if error.args != ("stateSnapshot",):
        raise
    print("One node with no snapshot of its state made the list of all nodes fail.")
    sys.exit(10)
if hasattr(DataOrganizer, "merge_workers_for_node"):
    stats = {"pid": 1, "language": "PYTHON", "jobId": "01"}
    merged = DataOrganizer.merge_workers_for_node(
        {"workers": [{"pid": 1}]}, {"coreWorkersStats": [stats]}
    )
    assert merged[0]["coreWorkerStats"] == [stats], merged
