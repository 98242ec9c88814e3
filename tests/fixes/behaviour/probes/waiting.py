"""Submit a job that no node can run, and one with the pattern `.*`. Then map over a slow pool."""

import json
import time
from pathlib import Path

import ray
from ray.job_submission import JobSubmissionClient
from ray.util.multiprocessing import Pool

client = JobSubmissionClient("http://127.0.0.1:8265")


def status_of(job, seconds):
    end = time.monotonic() + seconds
    while not client.get_job_status(job).is_terminal() and time.monotonic() < end:
        time.sleep(0.2)
    return client.get_job_status(job).value


def run(item, last=Path("last").absolute()):  # noqa: B008
    """The first waits a while for the last, and tells whether it came."""
    if item == 5:
        last.touch()
    end = time.monotonic() + 10
    while item == 0 and not last.exists() and time.monotonic() < end:
        time.sleep(0.1)
    return last.exists()


too_large = client.submit_job(entrypoint="true", entrypoint_num_cpus=100)
Path("dotted").mkdir()
Path("dotted/note").write_text("")
runtime_env = {"working_dir": "dotted", "excludes": [".*"]}
found = {"dotted": status_of(client.submit_job(entrypoint="cat note", runtime_env=runtime_env), 60)}
ray.init("auto")
found["pool"] = next(Pool(2).imap(run, range(6), 1))
found["too large"] = status_of(too_large, 25)
Path("found.json").write_text(json.dumps(found))
