"""Run small real jobs on a live local cluster of any release, with the recommended fixes.

python -m tests.fixes.workload [--stock] [--exclude-newer DATE] [--constraints FILE] RELEASE...

To record today's versions for CI: run 2.9.3 with `--venv FOLDER`, and write what
`uv pip freeze -p FOLDER` prints to constraints.txt. Add the versions of fastavro and pillow, which
tests/fixes/answers needs.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from raypatch.node.catalog.builtin import builtin
from tests.fixes.workload import jobs
from tests.fixes.workload.cluster import (
    distinct_releases,
    install,
    resolve,
    run_jobs,
    shown,
)
from tests.support import needs
from tests.support.node import Node, make_tools


def run_release(node, release, arguments):
    """Whether every job passed, and left Ray's files as they were."""
    began, names = time.monotonic(), arguments.job or list(jobs.JOBS)
    wanted = [f"ray[default,data,serve,tune,train]=={release}", "setuptools"]
    groups = ["recommended"]
    if arguments.unbundle:
        groups.append("unbundle")
        wanted += builtin().fixes["no-vendored"].required_on(release)
    versions = resolve(node, wanted, arguments.exclude_newer, arguments.constraints)
    install(node, versions)
    print(f"Ray {release} with", *shown(versions), flush=True)
    if not arguments.stock:
        node("apply", "--with", ",".join(groups))
    results = run_jobs(node, names, arguments.time_limit, verbose=arguments.verbose)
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
    add("--unbundle", action="store_true", help="remove what Ray bundles too")
    add("--exclude-newer", metavar="DATE", help="use the packages of that day")
    add("--constraints", metavar="FILE", type=Path, help="use the versions in this file")
    add("--job", action="append", choices=jobs.JOBS, metavar="NAME", help="run only this job")
    add("--time-limit", metavar="SECONDS", type=float, default=300, help="for each job")
    add("--venv", metavar="FOLDER", type=Path, help="keep the environment here, for later runs")
    add("--verbose", action="store_true", help="show Ray's output, and the time of each job")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    distinct = distinct_releases(builtin().groups["compat"])
    if arguments.list:
        return print(*distinct)
    with tempfile.TemporaryDirectory() as folder:
        venv = (arguments.venv or Path(folder, "venv")).resolve()
        node = Node(venv, make_tools(Path(folder, "tools")))
        releases = arguments.releases or distinct
        outcomes = [run_release(node, release, arguments) for release in releases]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
