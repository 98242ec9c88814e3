"""`explain` on logs of growing size, with the one error at the end."""

import json

from tests.benchmark.measuring import seconds_and_megabytes, table
from tests.support.node import Node, make_tools, run

LINE = "2026-01-02 03:04:05,678\tINFO worker.py:1724 -- Read 4,096 rows of 'part-17' in 0.31 s"
FORMS = {
    "Text": f"{LINE}\n",
    "With Ray's colours": f"\x1b[36m(read pid=4711)\x1b[0m {LINE}\n",
    "JSON lines": json.dumps({"log": f"{LINE}\n", "stream": "stderr"}) + "\n",
}


def measure(folder):
    node, log, rows = Node(folder / "venv", make_tools(folder / "tools")), folder / "log", []
    run([node.python, "-m", "compileall", "-q", node.tools])
    for name, line in FORMS.items():
        cells = []
        for megabytes in (10, 100, 1000):
            with open(log, "w") as stream:
                stream.writelines([line * (10**6 // len(line))] * megabytes)
                stream.write("ModuleNotFoundError: No module named 'pkg_resources'\n")
            command = node.command("explain", log, "--ray-version", "2.9.3")
            cells.append("{:.1f} s, {:.0f} MB".format(*seconds_and_megabytes(command)))
        rows.append([name, *cells])
    table(["Log", "10 MB", "100 MB", "1 GB"], rows)
