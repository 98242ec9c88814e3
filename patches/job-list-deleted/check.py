"""List two jobs, one of which is deleted between the listing of keys and the reading of values."""

import asyncio
import inspect
import json
import sys
from unittest import mock

try:
    from aiohttp.test_utils import make_mocked_request
    from ray.dashboard.modules.job import common, job_head
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

PREFIX = common.JobInfoStorageClient.JOB_DATA_KEY_PREFIX
INFO = common.JobInfo(status=common.JobStatus.SUCCEEDED, entrypoint="true")


class Gcs:
    async def internal_kv_keys(self, *_, **__):
        return [f"{PREFIX}{name}".encode() for name in ("deleted", "kept")]

    async def internal_kv_get(self, key, *_, **__):
        return json.dumps(INFO.to_json()).encode() if key.endswith(b"kept") else None

    async_internal_kv_keys, async_internal_kv_get = internal_kv_keys, internal_kv_get


async def list_jobs():
    common._internal_kv_initialized = lambda: True
    job_head.get_driver_jobs = mock.AsyncMock(return_value=({}, {}))
    head = mock.Mock(_job_info_client=common.JobInfoStorageClient(Gcs()))
    handler = inspect.unwrap(job_head.JobHead.list_jobs)
    response = await handler(head, make_mocked_request("GET", "/api/jobs/"))
    return [job["submission_id"] for job in json.loads(response.text)]


try:
    listed = asyncio.run(list_jobs())
except TypeError as error:
    if "dataclass" not in str(error):
        raise
    print("The list of jobs failed because one was deleted while it was being made.")
    sys.exit(10)
assert listed == ["kept"], listed
