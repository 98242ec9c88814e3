"""Run `cure` on one case, and sum up many."""

import json
import re
import shutil
import time
from collections import Counter
from statistics import median
from typing import NamedTuple

from tests.cure.cases import SETS
from tests.fixes.workload.cluster import SETTINGS
from tests.support.node import run
from tests.support.sandbox import QUIET_RAY

# The share of cases that must be located, and backported.
TARGETS = {"checks": (0.9, 0.75), "tuning": (0, 0.7), "held_out": (0, 0.7)}
MOST_RUNS = 30


class Result(NamedTuple):
    outcome: str
    runs: int
    own_share: float
    """Of the time, that in which the user's command was not running."""
    was_warm: bool
    """It found every package in the cache."""


def search(node, case, folder):
    """None if the case does not fail in a Ray of these packages. A backport is saved in `fixes`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    settings = {**QUIET_RAY, **SETTINGS, "RAYPATCH_INSTALLER": "uv"}
    if case.set == "checks":
        settings["RAY_ENABLE_AUTO_CONNECT"] = "0"
    options = ["--no-builtin", "--name", f"cure-{case.name.replace('_', '-')}", "--timeout", "90"]
    words = node.command("cure", *options, "--json", *case.command(node, folder))
    began = time.monotonic()
    done = run(words, env=settings, cwd=folder, code=None, timeout=None)
    seconds, found = time.monotonic() - began, json.loads(done.stdout)
    outcome = found.get("outcome", "error")
    if outcome == "passes" or "says that it cannot" in done.stdout:
        outcome = "left out"
    commands = sum(map(float, re.findall(r"(?m)\(([\d.]+) s\)$", done.stderr)))
    was_warm = "Downloading" not in done.stderr
    result = Result(outcome, found.get("runs", 0), 1 - commands / seconds, was_warm)
    print(
        f"{case.name}, from Ray {case.release}: {outcome}, in {result.runs} runs and"
        f" {seconds:.0f} s, {result.own_share:.0%} of them raypatch's own"
    )
    print(
        done.stderr, found.get("detail", done.stdout), found.get("diff", ""), sep="\n", flush=True
    )
    return None if outcome == "left out" else result


def targets_missed(results):
    missed = 0
    for name in SETS:
        if found := [each for case, each in results.items() if each and case.set == name]:
            counts, runs = Counter(e.outcome for e in found), median(e.runs for e in found)
            print(
                f"{name}: {len(found)} cases,",
                ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()),
                f"; in the median {runs:g} runs",
            )
            if warm := [each.own_share for each in found if each.was_warm]:
                print(
                    f"  in the {len(warm)} with a warm cache, raypatch's own work took"
                    f" {median(warm):.0%} of the time in the median, and {max(warm):.0%} at most"
                )
            shares = (counts["backported"] + counts["located"], counts["backported"])
            missed += sum(n < target * len(found) for n, target in zip(shares, TARGETS[name]))
            missed += runs > MOST_RUNS
    return missed
