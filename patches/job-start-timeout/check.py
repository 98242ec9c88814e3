"""Monitor a job whose supervisor is never scheduled, and one whose supervisor is."""

import asyncio
import os
import sys
import time
from unittest import mock

os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # Never join or start a cluster.
os.environ["RAY_JOB_START_TIMEOUT_SECONDS"] = "0.3"

try:
    from ray.dashboard.modules.job import job_manager
    from ray.dashboard.modules.job.common import JobInfo, JobStatus
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


async def last_status(is_scheduled):
    info = JobInfo(JobStatus.PENDING, "true", start_time=int(time.time() * 1000))
    manager = job_manager.JobManager.__new__(job_manager.JobManager)
    manager.JOB_MONITOR_LOOP_PERIOD_S, manager._timeout_check_timer = 0.01, time
    manager._job_info_client = jobs = mock.AsyncMock()
    jobs.get_info.return_value = info
    jobs.get_status.side_effect = lambda *_, **__: info.status
    jobs.put_status.side_effect = lambda _, status, **__: setattr(info, "status", status)

    def ping():
        answer = asyncio.get_running_loop().create_future()
        if is_scheduled:
            info.status = JobStatus.RUNNING
            answer.set_result(None)
        return answer

    supervisor = mock.Mock()
    supervisor.ping.remote = supervisor.ping.options().remote = ping
    job_manager.ray = mock.Mock(wait=lambda pings, **_: ([p for p in pings if p.done()], []))
    monitor = asyncio.ensure_future(manager._monitor_job_internal("job", supervisor))
    if (await asyncio.wait([monitor], timeout=0.6 if is_scheduled else 2))[0]:
        monitor.result()
    return info.status


assert asyncio.run(last_status(is_scheduled=True)) == JobStatus.RUNNING
if asyncio.run(last_status(is_scheduled=False)) != JobStatus.FAILED:
    print("A job was still pending long after RAY_JOB_START_TIMEOUT_SECONDS.")
    sys.exit(10)
