"""Have the agent list its workers while one of them uses a GPU. It needs no GPU."""

import inspect
import json
import os
import sys
from unittest import mock

try:
    from ray.dashboard.modules.reporter.reporter_agent import ReporterAgent, psutil
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

list_workers = getattr(ReporterAgent, "_get_workers", None)
if not list_workers or "gpus" not in inspect.signature(list_workers).parameters:
    sys.exit(20)  # This Ray has no such step.

use = {"pid": os.getpid(), "gpu_memory_usage": 7, "gpu_utilization": 50}
gpus = [{"processes_pids": {os.getpid(): use}}]
worker, own = psutil.Process(), psutil.Process(os.getppid())
agent = ReporterAgent.__new__(ReporterAgent)
agent._workers, agent._get_agent_proc = {}, lambda: own
agent._get_raylet_proc = lambda: mock.Mock(children=lambda: [worker, own])
agent._get_worker_processes = lambda: {agent._generate_worker_key(p): p for p in (worker, own)}
try:
    (found,) = agent._get_workers(gpus)
except AttributeError as error:
    if "'pid'" not in str(error):
        raise
    print("A process on the GPU stopped all of its node's statistics.")
    sys.exit(10)
assert found["gpu_memory_usage"] == 7, found
agent._collect_stats, agent._metrics_collection_disabled = lambda: {"gpus": gpus}, True
(sent,) = json.loads(agent._compose_stats_payload(None))["gpus"]
assert sent["processesPids"][0]["pid"] == os.getpid(), sent
