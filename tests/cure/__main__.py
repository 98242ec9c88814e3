"""Measure `cure` on real releases, with --no-builtin and no --from.

python -m tests.cure [NAME ...]

A case is the check of a built-in fix of the group `bugs` that Ray has cured. It starts from the
oldest release that needs the fix, on the packages of that release's own day.
"""

import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from raypatch.node.catalog.builtin import builtin
from raypatch.node.catalog.releases import in_order
from tests.fixes.workload.cluster import install, own_day_versions
from tests.support import needs
from tests.support.node import Node, make_tools, run
from tests.support.sandbox import QUIET_RAY

# The checks start no cluster, and the releases must be fetched, so these runs need no sandbox.
SETTINGS = {**QUIET_RAY, "RAY_ENABLE_AUTO_CONNECT": "0", "RAYPATCH_INSTALLER": "uv"}


def cases(names):
    """By the release that each starts from."""
    found = defaultdict(list)
    for fix in builtin().group("bugs"):
        needing = in_order(release for row in fix.rows if row.pairs for release in row.releases)
        if fix.cured_in and (fix.name in names or not names):
            found[needing[0]].append(fix)
    return found


def script_of(fix, folder):
    """A check expects an empty working folder."""
    script = folder / f"{fix.name}.py"
    first = f"import os, tempfile; os.chdir(tempfile.mkdtemp(dir={str(folder)!r}))\n"
    script.write_text(first + Path(fix.check).read_text())
    return script


def measure(node, fix, folder):
    script = script_of(fix, folder)
    words = ["cure", script, "--no-builtin", "--patches", folder / fix.name, "--timeout", "90"]
    began = time.monotonic()
    done = run(node.command(*words, "--json"), env=SETTINGS, cwd=folder, code=None, timeout=None)
    found = json.loads(done.stdout)
    found.setdefault("outcome", "error")
    print(f"{fix.name}, from Ray {node.version}, cured in {fix.cured_in}: {found['outcome']}")
    print(done.stderr, found.get("detail", ""), found.get("diff", ""), sep="\n")
    print(f"It took {time.monotonic() - began:.0f} s.\n", flush=True)
    return found


def main():
    by_release, results = cases(sys.argv[1:]), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        node = Node(folder / "venv", make_tools(folder / "tools"))
        for release in in_order(by_release):
            install(node, own_day_versions(node, release))
            for fix in by_release[release]:
                script = script_of(fix, folder)
                if run([node.python, script], env=SETTINGS, code=None).returncode == 10:
                    results.append(measure(node, fix, folder))
                else:
                    print(f"{fix.name} is left out: it does not show its defect on these packages.")
    outcomes = Counter(each["outcome"] for each in results)
    print(f"{len(results)} cases:", ", ".join(f"{n} {name}" for name, n in outcomes.most_common()))
    print(f"The median search took {median(each.get('runs', 0) for each in results):g} runs.")
    ported, located = outcomes["backported"], outcomes["backported"] + outcomes["located"]
    return int(located < 0.9 * len(results) or ported < 0.75 * len(results))


if __name__ == "__main__":
    sys.exit(needs.run_or_skip(main))
