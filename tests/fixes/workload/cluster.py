"""Install any release of Ray, and start a small cluster of it."""

import json
import os
import re
import sys
from contextlib import contextmanager

from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.releases import in_order, release_number
from tests.fixes.workload import jobs
from tests.support import needs
from tests.support.node import run
from tests.support.sandbox import Sandbox

SHOWN = {"fastapi", "numpy", "pandas", "protobuf", "pyarrow", "pydantic", "setuptools"}
# These had come out by the day of some releases, but broke them even then. Each is held back up to
# the release given. No release was made for pandas 3: the latest still turn None into NaN with it.
HELD_BACK = {"pandas<2.2": "2.9.3", "numpy<2": "2.40.0", "pandas<3": None}
SETTINGS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    # On a busy machine, Ray would give up on processes that are slow to start.
    "RAY_worker_niceness": "0",
    "RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S": "60",
    "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "180",
    "RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT": "180",
    # Starting a worker costs more than any job, so start few and keep them.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_idle_worker_killing_time_threshold_ms": "600000",
    "REPORTER_UPDATE_INTERVAL_MS": "60000",  # the agent's survey of processes is costly
    "PYTHONDONTWRITEBYTECODE": "",
    "OMP_NUM_THREADS": "1",
}


def distinct_releases(names):
    """The last release of each combination of these fixes' pairs, wherever in a file they apply."""
    pairs = {}
    for name in names:
        for row in builtin().fixes[name].rows:
            for release in row.releases:
                pairs.setdefault(release, set()).update(pair.files.stem for pair in row.pairs)
    return in_order({frozenset(pairs[release]): release for release in in_order(pairs)}.values())


def _compile(node, wanted, *options):
    words = [needs.program("uv"), "pip", "compile", "--no-header", "-p", node.python, *options, "-"]
    return run(words, input="\n".join(wanted), timeout=900).stdout


def resolve(node, wanted, exclude_newer=None, constraints=None):
    """The versions that a new environment would get, as `name==version`."""
    options = ["--no-annotate"]
    if exclude_newer:
        options += ["--exclude-newer", exclude_newer]
    if constraints:
        options += ["--constraints", constraints.resolve()]
    return _compile(node, wanted, *options).split()


def published(node, release):
    """The moment by which the index had this release's wheel, to the end of that day."""
    lock = _compile(node, [f"ray=={release}"], "--no-deps", "--format", "pylock.toml")
    days = re.findall(r"upload-time = (\d+-\d+-\d+)", lock)
    if not days:
        needs.missing("an index that says when its files were published")
    return f"{max(days)}T23:59:59Z"


def held_back(release):
    number = release_number(release)
    return [limit for limit, last in HELD_BACK.items() if number <= release_number(last or release)]


def own_day_versions(node, release):
    """Of Ray with its libraries."""
    wanted = [f"ray[default,data,serve,tune,train]=={release}", "setuptools", *held_back(release)]
    return resolve(node, wanted, published(node, release))


def install(node, versions):
    """Ray is stock afterwards. Other packages that stay the same keep their bytecode."""
    sync = [needs.program("uv"), "pip", "sync", "-p", node.python, "--reinstall-package", "ray"]
    run([*sync, "-"], input="\n".join(versions), timeout=900)


def shown(versions):
    return [each for each in versions if each.partition("==")[0] in SHOWN]


class NoClusterError(Exception):
    pass


@contextmanager
def cluster(node, *, cpus, dashboard, settings=()):
    """A sandbox in which a head node is running."""
    with Sandbox() as box:
        box.env.update(SETTINGS, PATH=f"{node.folder}/bin:{os.environ['PATH']}")
        box.env.update(settings)
        try:
            box.start_head(node, f"--num-cpus={cpus}", "--no-monitor", dashboard=dashboard)
        except AssertionError as error:
            raise NoClusterError(f"`ray start` failed: {str(error).strip()[-400:]}") from None
        yield box


def run_jobs(node, names, seconds=300, *, verbose=False):
    """The name and the error of each, on a cluster of their own. The error is "" if it passed."""
    try:
        with cluster(node, cpus=3, dashboard=True) as box:
            done = box.run([node.python, jobs.__file__, seconds, *names], code=None, timeout=None)
    except NoClusterError as error:
        return [{"name": name, "error": str(error)} for name in names]
    if verbose or not done.stdout:
        print(done.stderr, file=sys.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]
