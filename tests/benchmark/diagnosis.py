"""`verify` beside `sha256sum`, and `doctor` beside one import of Ray Data."""

import csv
from statistics import median

from tests.benchmark.measuring import seconds, seconds_and_megabytes, table
from tests.support import needs
from tests.support.node import Node, run
from tests.support.programs import installer

CONSTRAINTS = needs.ROOT / "tests/fixes/workload/constraints.txt"


def measure(folder):
    node = Node(folder / "venv", None)
    packages = [needs.ROOT, "ray[default,data,serve]==2.9.3", "-c", CONSTRAINTS]
    installer("uv", node, "install", "--compile-bytecode", *packages)
    raypatch = node.folder / "bin/raypatch"
    run([raypatch, "apply"])
    with open(node.info / "RECORD", newline="") as stream:
        names = [name for name, digest, _ in csv.reader(stream) if digest and name[0] != "."]
    offline = ["unshare", "-rn", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"]
    pairs = {
        "`verify`, beside `sha256sum`": ([raypatch, "verify"], ["sha256sum", *names], 15),
        "`doctor`, beside `import ray.data`": (
            [*offline, raypatch, "doctor"],
            [*offline, node.python, "-c", "import ray.data"],
            3,
        ),
    }
    rows = []
    for name, (ours, theirs, rounds) in pairs.items():
        times = [[seconds(each, cwd=node.site) for each in (ours, theirs)] for _ in range(rounds)]
        medians = (f"{median(column):.2f} s" for column in zip(*times))
        rows.append([name, *medians, f"{median(one / other for one, other in times):.2f}"])
    table(["Command", "Ours", "The other", "Ratio"], rows)
    print(f"Peak memory of verify: {seconds_and_megabytes([raypatch, 'verify'])[1]:.0f} MB")
