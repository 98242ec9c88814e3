"""no-pkg-resources and click-sentinel: Ray 2.9.3 with today's click and no setuptools."""

import pytest

from tests.support import needs, real
from tests.support.node import Node, run
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.real, pytest.mark.slow, pytest.mark.long]
# Ray Data and RLlib of that age need the numpy, pandas and pyarrow of that age.
PACKAGES = ["ray[default,data,rllib]==2.9.3", "click==8.3.1", "numpy<2", "pandas<2.2", "pyarrow<15"]
USES = """
import sys, types
sys.modules["pickle5"] = types.ModuleType("pickle5")
import ray.data, ray.rllib.algorithms.algorithm
from ray._private.utils import _add_creatable_buckets_param_if_s3_uri as for_s3
assert "allow_bucket_creation" in for_s3("s3://bucket")
assert ray.data.range_tensor(3, shape=(2,)).take(3)[2]["data"].tolist() == [2, 2]
"""


def test_a_job_runs_with_both_and_not_without(tmp_path, tools, sandbox):
    if real.version() != "2.9.3":
        pytest.skip("this is about Ray 2.9.3")
    node = Node(tmp_path / "venv", tools, needs.python("3.10"))
    uv = [needs.program("uv"), "pip"]
    run([*uv, "install", "--python", node.python, *PACKAGES], timeout=900)
    run([*uv, "uninstall", "--python", node.python, "setuptools"])
    ray = node.folder / "bin" / "ray"
    assert "not a valid Sentinel" in sandbox.run([ray, "--version"], code=1).stderr
    node("apply", "--only", "click-sentinel")
    assert "No such command 'job'" in sandbox.run([ray, "job", "--help"], code=2).stderr
    assert "pkg_resources" in sandbox.run([node.python, "-c", "import ray.data"], code=1).stderr

    node("apply", "--with", "click-sentinel,no-pkg-resources")
    listed = sandbox.run([ray, "--help"]).stdout
    assert "\n  up " in listed
    assert "create_or_update" not in listed  # an alias is hidden, and its command is not
    sandbox.start_head(node, "--num-cpus=1", dashboard=True)
    job = [ray, "job", "submit", "--address=http://127.0.0.1:8265", "--", "python", "-c"]
    wait_for(lambda: sandbox.run([*job, "pass"], code=None).returncode == 0, "the job server")
    assert "succeeded" in sandbox.run([*job, USES.strip().replace("\n", "; ")]).stdout
