"""The workload's jobs of Tune, Train, Serve and the core: one that passes on stock must pass."""

import json

from tests.fixes.workload import jobs
from tests.fixes.workload.cluster import cluster


def errors_of(driver, nodes, names):
    with cluster(nodes.node, cpus=3, dashboard=True) as box:
        done = box.run([driver.node.python, jobs.__file__, 300, *names], code=None, timeout=None)
    errors = {each["name"]: each["error"] for each in map(json.loads, done.stdout.splitlines())}
    return {name: errors.get(name, "it was not run") for name in names}


def compare_jobs(stock, patched):
    """Gives the number of failures."""
    right = [name for name, error in errors_of(stock, stock, list(jobs.JOBS)).items() if not error]
    print(f"Stock: {len(right)} of {len(jobs.JOBS)} jobs pass", flush=True)
    failures = 0 if right else 1
    clusters = {
        "Patched": (patched, patched),
        "A patched driver": (patched, stock),
        "Patched nodes": (stock, patched),
    }
    for label, sides in clusters.items():
        failed = {name: error for name, error in errors_of(*sides, right).items() if error}
        for name, error in failed.items():
            print(f"  HARMED {name}: {error}")
        print(f"{label}: {len(right) - len(failed)} of those pass", flush=True)
        failures += len(failed)
    return failures
