"""The two sides of the comparison: stock Ray in its own day, and patched Ray today."""

import ast
import hashlib
import json
import sys
from pathlib import Path

from raypatch.desk.stock.installer import cache_path
from raypatch.node.catalog.releases import release_number
from tests.fixes.answers.operations.registry import operations
from tests.fixes.workload.cluster import cluster, held_back, install, published, resolve, shown

FOLDER = Path(__file__).parent
SHARED_MODULES = ["__main__", "inputs", "views"]
# What RobustScaler and `join` import, from the release given.
LATER_NEEDS = {"datasketches": "2.52.0", "polars": "2.60.0"}
# The start of ChainedAssignmentError's message. Python reads this before it can import pandas.
STRICT = {"PYTHONWARNINGS": "error:A value is being set on a copy"}

# Bookkeeping that no answer depends on, and that takes time even when the cluster is idle.
QUIET = {
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_timeline": "0",
    "RAY_event_stats": "0",
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_raylet_report_resources_period_milliseconds": "1000",
    "RAY_task_events_report_interval_ms": "0",
}


def in_order(one, other):
    return release_number(one) <= release_number(other)


def wanted(release):
    later = [name for name, first in LATER_NEEDS.items() if in_order(first, release)]
    return [f"ray[data]=={release}", "fastavro", "pillow", "setuptools", *later]


def ask(node, names, arguments, settings=()):
    """Each operation's answer. One that took too long is left out, and ends its cluster."""
    answers = {}
    while names and (found := ask_one_cluster(node, names, arguments, settings)) is not None:
        answers.update(found)
        names = names[len(found) + 1 :]
    return answers


def ask_one_cluster(node, names, arguments, settings):
    """The answers up to the first that took too long. None if the driver died."""
    with cluster(node, cpus=2, dashboard=False, settings={**QUIET, **dict(settings)}) as box:
        path = box.folder / "answers.json"
        words = [node.python, "-m", "operations", path, arguments.time_limit, *names]
        # Workers find the operations' functions through the driver's folder.
        done = box.run(words, cwd=FOLDER, code=None, timeout=None)
        if arguments.verbose or not path.exists():
            print(done.stdout, done.stderr, file=sys.stderr)
        return json.loads(path.read_text()) if path.exists() else None


def cache_file(versions, module):
    """It depends on the packages, Ray among them, and on the code, but not on its comments."""
    paths = [FOLDER / "operations" / f"{name}.py" for name in [*SHARED_MODULES, module]]
    code = [ast.dump(ast.parse(path.read_bytes())) for path in paths]
    key = hashlib.sha256(json.dumps([sys.version_info[:2], versions, code]).encode())
    return Path(cache_path("answers", f"{key.hexdigest()[:32]}.json"))


def own_day(node, release, names, arguments):
    """The versions, and the answers. Only those that are not in the cache are asked for."""
    versions = resolve(node, [*wanted(release), *held_back(release)], published(node, release))
    module_of = {name: call.module for name, call in operations().items()}
    files = {module: cache_file(versions, module) for module in set(module_of.values())}
    answers = {}
    for path in filter(Path.exists, files.values()):
        answers.update(json.loads(path.read_text()))
    if missing := [name for name in names if name not in answers]:
        install(node, versions)
        answers.update(ask(node, missing, arguments))
        for module, path in files.items():
            kept = {name: each for name, each in answers.items() if module_of[name] == module}
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".new").write_text(json.dumps(kept))
            path.with_suffix(".new").replace(path)
    return shown(versions), answers


def today(node, release, names, arguments):
    versions = resolve(node, wanted(release), constraints=arguments.constraints)
    install(node, versions)
    node("apply", "--with", "recommended", *(["--skip", arguments.skip] if arguments.skip else []))
    return shown(versions), ask(node, names, arguments, STRICT)
