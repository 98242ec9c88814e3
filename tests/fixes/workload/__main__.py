"""Run small real jobs on a live local cluster of any release, with the recommended fixes.

python -m tests.fixes.workload [--stock] [--exclude-newer DATE] [--constraints FILE] RELEASE...

To record today's versions for CI: run 2.9.3 with `--venv FOLDER`, and write what
`uv pip freeze -p FOLDER` prints to constraints.txt.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.releases import in_order
from tests.fixes.workload import jobs
from tests.support import needs
from tests.support.node import Node, make_tools, run
from tests.support.sandbox import Sandbox

SHOWN = {"fastapi", "numpy", "pandas", "protobuf", "pyarrow", "pydantic", "setuptools"}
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


def distinct_releases():
    """The last release of each combination of compat pairs, wherever in a file they apply."""
    pairs = {}
    for name in builtin().groups["compat"]:
        for row in builtin().fixes[name].rows:
            for release in row.releases:
                pairs.setdefault(release, set()).update(pair.files.stem for pair in row.pairs)
    return in_order({frozenset(pairs[release]): release for release in in_order(pairs)}.values())


def install(node, release, arguments):
    """Resolve as for a new environment. Packages that stay the same keep their bytecode."""
    options = ["--no-header", "--no-annotate", "-p", node.python]
    if arguments.exclude_newer:
        options += ["--exclude-newer", arguments.exclude_newer]
    if arguments.constraints:
        options += ["--constraints", arguments.constraints.resolve()]
    pip = [needs.program("uv"), "pip"]
    wanted = f"ray[default,data,serve,tune,train]=={release}\nsetuptools\n"
    pins = run([*pip, "compile", *options, "-"], input=wanted, timeout=900).stdout
    sync = [*pip, "sync", "-p", node.python, "--reinstall-package", "ray", "-"]
    run(sync, input=pins, timeout=900)
    return [pin for pin in pins.split() if pin.partition("==")[0] in SHOWN]


def run_jobs(node, names, arguments):
    with Sandbox() as box:
        box.env.update(SETTINGS, PATH=f"{node.folder}/bin:{os.environ['PATH']}")
        try:
            box.start_head(node, "--num-cpus=3", "--no-monitor", dashboard=True)
        except AssertionError as error:
            print(f"  `ray start` failed: {str(error).strip()[-400:]}")
            return []
        words = [node.python, jobs.__file__, arguments.time_limit, *names]
        done = box.run(words, code=None, timeout=None)
    if arguments.verbose or not done.stdout:
        print(done.stderr, file=sys.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def run_release(node, release, arguments):
    """Whether every job passed, and left Ray's files as they were."""
    began, names = time.monotonic(), arguments.job or list(jobs.JOBS)
    print(f"Ray {release} with", *install(node, release, arguments), flush=True)
    if not arguments.stock:
        node("apply", "--with", "recommended")
    results = run_jobs(node, names, arguments)
    for result in results:
        if result["error"]:
            print(f"  FAILED {result['name']}: {result['error']}")
    verified = node("verify", code=None)
    if verified.returncode:
        print(f"  FAILED raypatch verify: {verified.stdout}{verified.stderr}")
    passed = sum(not result["error"] for result in results)
    print(
        f"Ray {release}, {'stock' if arguments.stock else 'patched'}: {passed} of {len(names)}"
        f" jobs passed in {time.monotonic() - began:.0f} s",
        flush=True,
    )
    return passed == len(names) and not verified.returncode


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("releases", nargs="*", metavar="RELEASE", help="by default, those that --list prints")
    add("--list", action="store_true", help="print a release for each combination of compat pairs")
    add("--stock", action="store_true", help="apply no fix")
    add("--exclude-newer", metavar="DATE", help="use the packages of that day")
    add("--constraints", metavar="FILE", type=Path, help="use the versions in this file")
    add("--job", action="append", choices=jobs.JOBS, metavar="NAME", help="run only this job")
    add("--time-limit", metavar="SECONDS", type=float, default=300, help="for each job")
    add("--venv", metavar="FOLDER", type=Path, help="keep the environment here, for later runs")
    add("--verbose", action="store_true", help="show Ray's output, and the time of each job")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    if arguments.list:
        return print(*distinct_releases())
    with tempfile.TemporaryDirectory() as folder:
        venv = (arguments.venv or Path(folder, "venv")).resolve()
        node = Node(venv, make_tools(Path(folder, "tools")))
        releases = arguments.releases or distinct_releases()
        outcomes = [run_release(node, release, arguments) for release in releases]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
