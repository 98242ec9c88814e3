"""Submit jobs from a client that has only the dashboard, then list jobs while deleting others."""

import json
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from ray._raylet import GcsClient
from ray.dashboard.modules.job.common import JobInfo, JobInfoStorageClient
from ray.exceptions import RuntimeEnvSetupError
from ray.job_submission import JobStatus, JobSubmissionClient

DASHBOARD = "http://127.0.0.1:8265"
client = JobSubmissionClient(DASHBOARD)


def output(runtime_env):
    try:
        job = client.submit_job(entrypoint="cat note", runtime_env=runtime_env)
    except RuntimeEnvSetupError:
        return "not uploaded"
    while not client.get_job_status(job).is_terminal():
        time.sleep(0.2)
    return client.get_job_logs(job).split()[-1]


def after_edits():
    Path("code").mkdir()
    runtime_env = {"working_dir": "code"}
    for text in ("first", "second"):
        Path("code/note").write_text(text)
        yield output(runtime_env)


def listings_during_deletions():
    """The jobs are put straight into the GCS, since running so many would take minutes."""
    gcs = GcsClient(address="127.0.0.1:6379")
    info = json.dumps(JobInfo(JobStatus.SUCCEEDED, "true").to_json()).encode()
    jobs = [f"old{n}" for n in range(200)]
    for job in jobs:
        key = JobInfoStorageClient.JOB_DATA_KEY.format(job_id=job)
        gcs.internal_kv_put(key.encode(), info, True, b"job")
    statuses = set()
    with ThreadPoolExecutor(4) as pool:
        deletions = [pool.submit(client.delete_job, job) for job in jobs]
        while not deletions[-1].done():
            statuses.add(requests.get(f"{DASHBOARD}/api/jobs/").status_code)
    assert all(deletion.result() for deletion in deletions)
    return sorted(statuses)


with zipfile.ZipFile("code.zip", "w") as archive:
    archive.writestr("note", "zipped")
found = {
    "zip": output({"working_dir": "code.zip"}),
    "edits": list(after_edits()),
    "listings": listings_during_deletions(),
}
Path("found.json").write_text(json.dumps(found))
