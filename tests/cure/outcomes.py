"""Each outcome on real Ray, as users meet it: scripts in a pip venv, and pytest in a uv project.

The sets of cases show `located`, and the search of earlier releases.
"""

import json
import shlex
import shutil
import textwrap

from tests.fixes.workload.cluster import SETTINGS, published
from tests.support import needs
from tests.support.node import Node, run
from tests.support.sandbox import QUIET_RAY, without_network

MOST_RUNS_FOR_A_FIX = 12
START = """\
import ray
ray.init(num_cpus=2, include_dashboard=False, object_store_memory=10**8)
"""
SERVE = """\
from ray import serve
handle = serve.run(serve.deployment(lambda text: text * 2, name="twice").bind())
assert handle.remote("a").result() == "aa"
"""
EVERY_OTHER_RUN = """\
import os
with open("runs", "a") as stream:
    stream.write("x")
assert ray.get(ray.remote(os.path.getsize).remote(os.path.abspath("runs"))) % 2
"""
RELIES_ON_A_DEFECT = """\
def several():
    raise ExceptionGroup("two", [KeyError(), OSError()])
try:
    ray.get(ray.remote(several).remote())
except Exception as error:
    assert isinstance(error, TypeError)
"""
EQUAL_HANDLES = """\
class Counter:
    pass
handle = ray.remote(Counter).options(name="counter").remote()
assert len({handle, ray.get_actor("counter")}) == 1
"""
NO_ROWS = "assert ray.data.range(4).filter(lambda _: False).repartition(2).take_all() == []\n"
COMPILED = "assert hasattr(ray.put(1), 'tensor_transport')\n"
NEVER = "assert ray.get(ray.remote(lambda: 1).remote()) == 2\n"

SCRIPTS = [
    (SERVE, "passes", []),
    (EVERY_OTHER_RUN, "flaky", []),
    (RELIES_ON_A_DEFECT, "caused-by-fix", ["exception-group"]),
    (EQUAL_HANDLES, "backported", ["cure-job"]),
]
TESTS = [
    ("pytest", NO_ROWS, "cured-by-fix", ["data-repartition-empty"]),
    ("pytest", COMPILED, "needs-release", []),
    ("uv run pytest", NEVER, "no-cure", []),
]
PROJECT = """\
[project]
name = "project"
version = "0"
requires-python = "==3.11.*"
dependencies = ["ray[default,data]==2.47.1", "pytest"]

[tool.uv]
exclude-newer = "{}"
"""


def wrong_outcomes(folder, tools):
    """Gives their number."""
    shutil.rmtree(folder, ignore_errors=True)
    return _in_a_uv_project(folder / "uv", tools) + _in_a_pip_venv(folder / "pip", tools)


def _in_a_pip_venv(folder, tools):
    """Ray 2.9.3 with today's packages, and the recommended fixes."""
    node = Node(folder / "venv", tools)
    run([node.python, "-m", "ensurepip"])
    run([node.python, "-m", "pip", "install", "ray[default,serve]==2.9.3"], timeout=1800)
    node("apply")
    # `cure` needs the package index, so the script itself leaves the network.
    words = list(map(str, without_network(["env", "ALONE=1", node.python])))
    start = f"import os\nos.getenv('ALONE') or os.execv({words[0]!r}, {words!r} + [__file__])\n"
    failures = 0
    for body, *wanted in SCRIPTS:
        (folder / "job.py").write_text(start + START + body)
        failures += _is_wrong(node.command("cure", "--json", "job.py"), folder, *wanted)
    return failures


def _in_a_uv_project(folder, tools):
    """Stock Ray 2.47.1 with the packages of its day. It looks for `uv run` among its ancestors."""
    node, uv = Node(folder / ".venv", tools), needs.program("uv")
    (folder / "pyproject.toml").write_text(PROJECT.format(published(node, "2.47.1")))
    (folder / ".gitignore").write_text(".venv\n")
    run([uv, "sync", "-p", node.python], cwd=folder, env={"VIRTUAL_ENV": None}, timeout=1800)
    failures = 0
    for command, body, *wanted in TESTS:
        pytest = without_network(["env", "UV_OFFLINE=1", *command.split(), "-q", "test_job.py"])
        words = [uv, "run", *node.command("cure", "--json", "--", *pytest)]
        test = f"def test_job():\n{textwrap.indent(START + body, '    ')}"
        (folder / "test_job.py").write_text(test)
        failures += _is_wrong(words, folder, *wanted)
    return failures


def _is_wrong(words, folder, outcome, fixes):
    # The options that tox sets are for our own pytest, and the project's lacks their plugin.
    settings = {**QUIET_RAY, **SETTINGS, "VIRTUAL_ENV": None, "PYTEST_ADDOPTS": None}
    done = run(words, env=settings, cwd=folder, code=None, timeout=None)
    found = json.loads(done.stdout)
    is_right = (found.get("outcome"), found.get("fixes")) == (outcome, fixes)
    if outcome.endswith("-by-fix"):
        is_right = is_right and found["runs"] <= MOST_RUNS_FOR_A_FIX
    print(f"{outcome}: {'right' if is_right else 'WRONG'}, in {found.get('runs')} runs")
    action = shlex.join(found.get("action") or ())
    print(done.stderr, found.get("detail", done.stdout), action, sep="\n", flush=True)
    return not is_right
