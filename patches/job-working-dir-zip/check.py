"""Submit a job whose `working_dir` is a zip file, from a client that has only the dashboard."""

import sys
import zipfile
from pathlib import Path
from unittest import mock

try:
    from ray.dashboard.modules.job.sdk import JobSubmissionClient
    from ray.exceptions import RuntimeEnvSetupError
except ImportError as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

packages, jobs = {}, []


def dashboard(method, path, *, data=None, json_data=None, **_):
    if method == "GET":
        return mock.Mock(status_code=404)
    if method == "PUT":
        packages["gcs://" + path.rpartition("/")[2]] = data
    else:
        jobs.append(json_data["runtime_env"]["working_dir"])
    return mock.Mock(status_code=200, json=lambda: {"job_id": "job", "submission_id": "job"})


# The constructor would prefer RAY_ADDRESS, which may name a real cluster.
client = JobSubmissionClient.__new__(JobSubmissionClient)
client._default_metadata, client._do_request = {}, dashboard

with zipfile.ZipFile("code.zip", "w") as archive:
    archive.writestr("script.py", "pass")
try:
    client.submit_job(entrypoint="true", runtime_env={"working_dir": "code.zip"})
except RuntimeEnvSetupError:
    print("A job's client could not upload a zip file as the working_dir.")
    sys.exit(10)
assert packages[jobs[0]] == Path("code.zip").read_bytes()
