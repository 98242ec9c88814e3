"""Use the local cluster through `serve deploy`, the job SDK and the state API."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

import requests
from ray.dashboard.modules.serve.sdk import ServeSubmissionClient
from ray.job_submission import JobSubmissionClient
from ray.util import state

HEAD, GCS = "http://127.0.0.1:8265", "127.0.0.1:6379"
ENV_VARS = {"PYTHONPATH": str(Path(__file__).parent), "PASSWORD": "made-up-password"}
APPLICATION = {
    "name": "greetings",
    "import_path": "greeter:app",
    "runtime_env": {"env_vars": ENV_VARS},
}


def wait_for(condition, what):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return found


def greeting():
    reply = requests.get("http://127.0.0.1:8000/")
    return reply.ok and reply.text


def is_running():
    applications = ServeSubmissionClient(HEAD).get_serve_details()["applications"]
    assert applications["greetings"]["status"] != "DEPLOY_FAILED", applications
    return applications["greetings"]["status"] == "RUNNING"


async def follow(job):
    return "".join([text async for text in client.tail_job_logs(job)])


config = {
    "proxy_location": "HeadOnly",
    "http_options": {"host": "127.0.0.1"},
    "applications": [APPLICATION],
}
Path("serve.yaml").write_text(json.dumps(config))
serve = Path(sys.executable).with_name("serve")
subprocess.run([serve, "deploy", "--address", HEAD, "serve.yaml"], check=True)

Path("upload").mkdir()
Path("upload/note.txt").write_text("words from an upload\n")
client = JobSubmissionClient(HEAD)
job = client.submit_job(
    entrypoint="cat note.txt",
    submission_id="sdk-job",
    runtime_env={"working_dir": "upload", "env_vars": ENV_VARS},
)
wait_for(lambda: client.get_job_status(job).is_terminal(), "the job")
wait_for(is_running, "the application")

spare = client.submit_job(entrypoint="sleep 999")
wait_for(lambda: client.get_job_status(spare) == "RUNNING", "a second job")
client.stop_job(spare)
wait_for(lambda: client.get_job_status(spare) == "STOPPED", "it to stop")

nodes = state.list_nodes(HEAD)
(node,) = (each for each in nodes if each.is_head_node)
log = state.get_log(GCS, node_id=node.node_id, filename=f"job-driver-{job}.log")
found = {
    "greeting": wait_for(greeting, "a greeting"),
    "job": [client.get_job_status(job), client.get_job_logs(job)],
    "node": node.node_id,
    "jobs": [each.submission_id for each in state.list_jobs(HEAD)],
    "actors": [each.class_name for each in state.list_actors(HEAD)],
    "log": "".join(log),
    "followed": asyncio.run(follow(job)),
    "deleted": client.delete_job(spare),
    "log files": [state.list_logs(GCS, node_id=each.node_id)["raylet"] for each in nodes],
    "environments": [each.runtime_env for each in state.list_runtime_envs(HEAD)],
}
Path("found.json").write_text(json.dumps(found))
