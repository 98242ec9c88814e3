"""Submit two jobs with one `runtime_env` dictionary, and edit the script in between."""

import io
import sys
import zipfile
from pathlib import Path
from unittest import mock

try:
    from ray.dashboard.modules.job.sdk import JobSubmissionClient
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

Path("code").mkdir()
runtime_env = {"working_dir": "code"}
for text in ("first", "second"):
    Path("code/script.py").write_text(text)
    client.submit_job(entrypoint="true", runtime_env=runtime_env)
sent = [zipfile.ZipFile(io.BytesIO(packages[job])).read("script.py") for job in jobs]
if sent == [b"first", b"first"]:
    print("The second job was given the script as it was before the edit.")
    sys.exit(10)
assert sent == [b"first", b"second"], sent
