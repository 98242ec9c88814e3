"""Compare what patched Ray Data answers on today's packages with what stock answered in its day.

python -m tests.fixes.answers [--quick] [--constraints FILE] [--skip FIXES] [RELEASE...]

Stock's answers are kept in raypatch's cache folder, for the same packages and operations.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from raypatch.node.catalog.builtin import builtin
from tests.fixes.answers import sides
from tests.fixes.answers.compare import BY_WEIGHT, DIFFERS, FAILS, compare
from tests.fixes.answers.differences import NO_ANSWER
from tests.fixes.answers.operations.registry import operations
from tests.fixes.workload.cluster import distinct_releases
from tests.support import needs
from tests.support.node import Node, make_tools


def data_releases():
    compat = builtin().groups["compat"]
    return distinct_releases([name for name in compat if name.startswith(("data-", "pyarrow-"))])


def report(release, name, then, now, tolerated):
    """Print what is wrong with an operation. Gives its verdict."""
    if name not in now:
        print(f"  {DIFFERS} {name}: when patched, {NO_ANSWER}")
        return DIFFERS
    verdict, wrong = compare(release, name, then.get(name, NO_ANSWER), now[name])
    for kind, path, old, new in [part for part in wrong if part[0] not in tolerated][:3]:
        print(
            f"  {kind} {path}\n    then {json.dumps(old)[:300]}\n    now  {json.dumps(new)[:300]}"
        )
    return verdict


def run_release(nodes, release, names, arguments):
    """Whether every answer is the same, or differs only as differences.py allows."""
    began = time.monotonic()
    with ThreadPoolExecutor(2 if arguments.together else 1) as pool:
        running = [pool.submit(side, node, release, names, arguments) for side, node in nodes]
        (old_versions, then), (new_versions, now) = [each.result() for each in running]
    print(f"Ray {release}, stock with", *old_versions)
    print(f"Ray {release}, patched with", *new_versions)
    # Without some of the fixes, an operation may fail as on stock. It may not give a wrong answer.
    tolerated = [FAILS] if arguments.skip else []
    present = [name for name in names if (then.get(name), now.get(name)) != ("absent", "absent")]
    counts = Counter(report(release, name, then, now, tolerated) for name in present)
    summary = ", ".join(f"{counts[verdict]} {verdict}" for verdict in BY_WEIGHT if counts[verdict])
    seconds = time.monotonic() - began
    print(f"Ray {release}: {len(present)} operations in {seconds:.0f} s: {summary}", flush=True)
    return not any(counts[verdict] for verdict in (FAILS, DIFFERS) if verdict not in tolerated)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("releases", nargs="*", metavar="RELEASE", help="by default, those that --list prints")
    add("--list", action="store_true", help="print a release for each combination of Data's pairs")
    add("--quick", action="store_true", help="run the subset for CI")
    add("--match", metavar="REGEX", default="", help="run only the operations with such a name")
    add("--skip", metavar="FIXES", help="leave these out, and accept errors but no wrong answer")
    add("--constraints", metavar="FILE", type=Path, help="take today's versions from this file")
    add("--together", action="store_true", help="run the two sides at the same time")
    add("--time-limit", metavar="SECONDS", type=int, default=300, help="for each operation")
    add("--venvs", metavar="FOLDER", type=Path, help="keep the environments here, for later runs")
    add("--verbose", action="store_true", help="show tracebacks, and the time of each operation")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    if arguments.list:
        return print(*data_releases())
    names = [
        name
        for name, call in operations().items()
        if re.search(arguments.match, name) and (call.is_quick or not arguments.quick)
    ]
    if not names:
        return f"No operation's name matches {arguments.match!r}."
    with tempfile.TemporaryDirectory() as folder:
        tools, venvs = make_tools(Path(folder, "tools")), Path(arguments.venvs or folder).resolve()
        nodes = [
            (side, Node(venvs / side.__name__, tools)) for side in (sides.own_day, sides.today)
        ]
        releases = arguments.releases or data_releases()
        outcomes = [run_release(nodes, release, names, arguments) for release in releases]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
