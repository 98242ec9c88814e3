"""`raypatch wheel` beside `wheel unpack` and `wheel pack`."""

import shutil
import sys
from statistics import median

from tests.benchmark.measuring import seconds_and_megabytes, table
from tests.support import real

ROUNDS = 3


def measure(folder):
    ours, theirs = [], []
    wheel = [sys.executable, "-m", "wheel"]
    for _ in range(ROUNDS):
        ours.append(
            seconds_and_megabytes(
                [sys.executable, "-m", "raypatch", "wheel", real.wheel(), "-o", folder]
            )
        )
        unpack = seconds_and_megabytes([*wheel, "unpack", real.wheel(), "-d", folder])
        pack = seconds_and_megabytes([*wheel, "pack", folder / "ray-2.9.3", "-d", folder])
        theirs.append((unpack[0] + pack[0], max(unpack[1], pack[1])))
        shutil.rmtree(folder / "ray-2.9.3")
    rows = [
        [name, f"{median(t for t, _ in runs):.2f} s", f"{max(m for _, m in runs):.0f} MB"]
        for name, runs in (
            ("`raypatch wheel`", ours),
            ("`wheel unpack`, then `wheel pack`", theirs),
        )
    ]
    table(["Command", "Time", "Peak memory"], rows)
