"""Cancel the agent's handler, as a web server may when its client goes, while it submits a job."""

import asyncio
import inspect
import os
import sys
from unittest import mock

os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # Never join or start a cluster.

try:
    from ray.dashboard.modules.job import job_agent, job_manager
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)


async def is_settled(is_cancelled):
    """Whether the job got a supervisor, or else another status."""
    manager = job_manager.JobManager.__new__(job_manager.JobManager)
    manager._log_client = mock.Mock(get_log_file_path=os.path.abspath)
    manager._gcs_address = manager._cluster_id_hex = manager.event_logger = manager._logs_dir = None
    manager._supervisor_actor_cls = mock.Mock()
    for name in ("_job_info_client", "_recover_running_jobs_event", "_monitor_job"):
        setattr(manager, name, mock.AsyncMock())

    async def place(_):
        """This comes after the job is stored as pending."""
        if is_cancelled:
            handler.cancel()
        await asyncio.sleep(0)
        return {}

    manager._get_scheduling_strategy = manager._get_label_selector = place
    request = mock.Mock(json=mock.AsyncMock(return_value={"entrypoint": "true"}))
    job_agent.ray = mock.Mock()
    submit = inspect.unwrap(job_agent.JobAgent.submit_job)
    handler = asyncio.ensure_future(submit(mock.Mock(get_job_manager=lambda: manager), request))
    await asyncio.wait([handler])
    assert is_cancelled or '"submission_id": "raysubmit_' in handler.result().text
    await asyncio.sleep(0.05)
    assert manager._job_info_client.put_info.called
    return (
        manager._supervisor_actor_cls.options.called or manager._job_info_client.put_status.called
    )


assert asyncio.run(is_settled(is_cancelled=False))
if not asyncio.run(is_settled(is_cancelled=True)):
    print("A job whose request was cancelled is pending, with no supervisor.")
    sys.exit(10)
