"""Run generated pipelines on a cluster, and keep their answers."""

import ast
import hashlib
import json
import signal
from pathlib import Path

from raypatch.desk.stock.installer import cache_path
from tests.fixes.answers.sides import QUIET
from tests.fixes.workload.cluster import cluster
from tests.support import needs

CRASHES = (-signal.SIGSEGV, -signal.SIGABRT)
SETTINGS = {**QUIET, "RAY_DATA_PARQUET_FOOTER_NUM_ACTORS": "1"}  # or each read starts eight
ON_RAY = Path(__file__).with_name("on_ray")


def key_of(facts):
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]


def answers(driver, nodes, pipelines, tries=1):
    """For each pipeline, a list of answers. They are kept in the cache, so a later run resumes."""
    code = [ast.dump(ast.parse((ON_RAY / n).read_bytes())) for n in ("columns.py", "pipelines.py")]
    name = key_of([driver.versions, driver.fingerprint, nodes.fingerprint, code])
    path = Path(cache_path("gate", f"{name}.jsonl"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    asked = [(key_of([each, number]), each) for each in pipelines for number in range(tries)]

    def read():
        return dict(map(json.loads, path.read_text().splitlines()))

    def missing():
        known = read()
        return [(key, each) for key, each in asked if key not in known]

    if missing():
        with cluster(nodes.node, cpus=2, dashboard=False, settings=SETTINGS) as box:
            words = [driver.node.python, "-m", "tests.fixes.gate.on_ray.pipelines"]
            words += [box.folder / "pipelines.json", path, nodes.node.ray]
            while left := missing():
                (box.folder / "pipelines.json").write_text(json.dumps(left))
                done = box.run(words, env={"PYTHONPATH": needs.ROOT}, code=None, timeout=None)
                if done.returncode and missing():  # Ray may also crash while the driver exits
                    assert done.returncode in CRASHES, done.stderr
                    with path.open("a") as stream:
                        print(json.dumps([missing()[0][0], {"error": "It crashed."}]), file=stream)
    known = read()
    return [[known[key_of([each, number])] for number in range(tries)] for each in pipelines]
