"""Measure `cure` on real releases, with --no-builtin and no --from.

python -m tests.cure [--part PART] [--keep FOLDER] [SET or CASE ...]

Each case runs on the packages of its release's own day. Every diff is printed, to be compared
with Ray's own change.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from raypatch.node.catalog.releases import in_order
from tests.cure import afterwards, cases, outcomes, searches
from tests.fixes.workload.cluster import install, own_day_versions
from tests.support import needs
from tests.support.node import Node, make_tools

PARTS = ["searches", "afterwards", "outcomes"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"a case, or one of {', '.join(cases.SETS)}")
    add("--part", action="append", choices=PARTS, help="repeatable (default: all)")
    add("--keep", metavar="FOLDER", type=Path, help="keep environments and backports here")
    return parser.parse_args()


def node_with(release, folder, tools):
    venv = folder / "venvs" / release
    if venv.exists():
        return Node(venv, tools, python=None)
    node = Node(venv, tools)
    install(node, own_day_versions(node, release))
    # A user who has seen a script fail has its bytecode, which uv does not write.
    node.eval("import ray.data, ray.serve, ray.train, ray.tune, ray.job_submission", code=None)
    return node


def main():
    arguments, results, failures = parse_arguments(), {}, 0
    chosen, parts = cases.chosen(arguments.names), arguments.part or PARTS
    with tempfile.TemporaryDirectory() as temporary:
        folder, tools = (arguments.keep or Path(temporary)).resolve(), Path(temporary, "tools")
        make_tools(tools)
        if "outcomes" in parts:
            failures += outcomes.wrong_outcomes(folder / "outcomes", tools)
        for release in in_order({case.release for case in chosen if parts != ["outcomes"]}):
            node = node_with(release, folder, tools)
            here = {case: folder / case.name for case in chosen if case.release == release}
            if "searches" in parts:
                results.update((case, searches.search(node, case, here[case])) for case in here)
            if "afterwards" in parts:
                failures += afterwards.harm_done_by(node, here.values())
    return int(bool(failures + searches.targets_missed(results)))


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
