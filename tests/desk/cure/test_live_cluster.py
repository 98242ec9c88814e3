"""The command that `cure` runs never reaches a cluster that it did not start."""

import json

import pytest

from tests.fixes.workload.cluster import cluster
from tests.support.sandbox import ADDRESS

pytestmark = [pytest.mark.slow, pytest.mark.long]

OWN_CLUSTER = """
import subprocess, sys, ray
from ray._private.services import find_gcs_addresses
assert not find_gcs_addresses()
subprocess.run([sys.executable, "-m", "ray.scripts.scripts", "stop", "--force"], check=True)
ray.init(num_cpus=1, object_store_memory=100_000_000, include_dashboard=False)
assert ray.get(ray.remote(lambda: 1).remote()) == 1
"""
NAMING_IT = [
    f"import ray; ray.init('{ADDRESS}')",
    f"import ray; ray.init('ray://{ADDRESS}')",
    f"import ray.job_submission as jobs; jobs.JobSubmissionClient('http://{ADDRESS}')",
    "import sys, ray.scripts.scripts as cli; sys.argv[1:] = ['start', '--head']; cli.main()",
]
JOBS = "import ray; ray.init('auto'); print('jobs:', len(ray._private.state.jobs()))"


def test_beside_a_live_cluster(whole):
    with cluster(whole, cpus=1, dashboard=False) as box:

        def cure(script, code):
            (box.folder / "job.py").write_text(script)
            words = whole.command("cure", "job.py", "--json")
            done = box.run(words, env={"RAY_ADDRESS": ADDRESS}, code=code, timeout=1500)
            return json.loads(done.stdout)

        assert cure(OWN_CLUSTER, 1)["outcome"] == "passes"
        for script in NAMING_IT:
            assert "not a cluster that it started" in cure(script, 2)["error"]["message"]
        assert "jobs: 1" in box.run([whole.python, "-c", JOBS]).stdout
