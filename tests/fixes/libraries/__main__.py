"""Run a tiny job of each library that people use on Ray, on a live local cluster.

python -m tests.fixes.libraries [--stock] [--own-day] [--job NAME] [RELEASE...]

It installs today's packages, held back only by the pins that raypatch lists for the release.
pip must be able to find PyTorch's CPU build, as through PIP_EXTRA_INDEX_URL.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from raypatch.node.catalog.pins import read_pins
from tests.fixes.libraries import environment, jobs
from tests.fixes.workload.cluster import NoClusterError, cluster, published
from tests.support import needs
from tests.support.node import Node, make_tools

# The releases that platforms pin.
RELEASES = ["2.9.3", "2.31.0", "2.33.0", "2.42.0", "2.44.1", "2.47.1", "2.52.1", "2.55.1"]
SHOWN = {"grpcio", "gymnasium", "modin", "numpy", "pandas", "pyarrow"}
SHOWN |= {name.partition("[")[0] for name in environment.LIBRARIES}


def run_jobs(node, names, arguments):
    """Gives the error of each job, which is "" if it passed."""
    words = [node.python, "-m", jobs.__name__, arguments.time_limit, *names]
    try:
        with cluster(node, cpus=jobs.CPUS, dashboard=False) as box:
            # XGBoost 2.1 asks for its route to this address, and fails if there is none.
            box.run([needs.program("ip"), "route", "add", "local", "10.255.255.255", "dev", "lo"])
            done = box.run(words, env={"PYTHONPATH": needs.ROOT}, code=None, timeout=None)
    except NoClusterError as error:
        return dict.fromkeys(names, str(error))
    if arguments.verbose or not done.stdout:
        print(done.stderr, file=sys.stderr)
    errors = {each["name"]: each["error"] for each in map(json.loads, done.stdout.splitlines())}
    return {name: errors.get(name, "it was not run") for name in names}


def run_in(node, wanted, release, names, arguments):
    constraints = environment.pinned(release, arguments.without_pin)
    day = published(node, release) if arguments.own_day else None
    versions = environment.install(node, wanted, constraints, day)
    shown = [each for each in versions if each.partition("==")[0] in SHOWN]
    print(f"Ray {release} with", *shown, flush=True)
    if not arguments.stock:
        node("apply", "--with", "recommended")
    return run_jobs(node, names, arguments)


def run_release(release, folder, tools, arguments):
    """Whether every job passed."""
    began, names, errors = time.monotonic(), arguments.job or jobs.NAMES, {}
    if others := [name for name in names if name != "modin"]:
        node = Node(folder / "libraries", tools)
        wanted = environment.with_libraries(release, node, folder / "torch")
        errors.update(run_in(node, wanted, release, others, arguments))
    if "modin" in names:
        node = Node(folder / "modin", tools)
        errors.update(run_in(node, environment.with_modin(release), release, ["modin"], arguments))
    for name, error in errors.items():
        if error:
            print(f"  FAILED {name}: {error}")
    passed = sum(not error for error in errors.values())
    print(
        f"Ray {release}, {'stock' if arguments.stock else 'patched'}: {passed} of {len(errors)}"
        f" jobs passed in {time.monotonic() - began:.0f} s",
        flush=True,
    )
    return passed == len(errors)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    pins = [pin.about.name for pin in read_pins().pins]
    add("releases", nargs="*", metavar="RELEASE", default=RELEASES)
    add("--stock", action="store_true", help="apply no fix")
    add("--own-day", action="store_true", help="use the packages of its day, except PyTorch")
    add("--without-pin", action="append", choices=pins, default=[], help="leave out this pin")
    add("--job", action="append", choices=jobs.NAMES, help="run only this job")
    add("--time-limit", metavar="SECONDS", type=float, default=300, help="for each job")
    add("--keep", metavar="FOLDER", type=Path, help="keep the environments here, for later runs")
    add("--verbose", action="store_true", help="show Ray's output, and the time of each job")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        tools = make_tools(Path(scratch, "tools"))
        outcomes = [run_release(each, folder, tools, arguments) for each in arguments.releases]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
