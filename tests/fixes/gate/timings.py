"""What the changed code costs, stock against patched."""

import json

from tests.support import needs
from tests.support.sandbox import Sandbox

LIMITS = {"seconds": 1.2, "calls": 2}
"""Calls are only a rough measure, for CI, where times are not steady."""
SLACK = {"seconds": 20e-6, "calls": 50}
MOST_ROUNDS = 12


def costs(side, unit, names):
    with Sandbox() as box:
        words = [side.node.python, "-m", "tests.fixes.gate.on_ray.timed", unit, *names]
        done = box.run(words, env={"PYTHONPATH": needs.ROOT}, timeout=1800)
    return json.loads(done.stdout.splitlines()[-1])


def compare_costs(stock, patched, unit):
    """Gives the number of failures. A case that is too high is run again: its least cost counts."""
    rounds, too_high = [], []
    while len(rounds) < (MOST_ROUNDS if unit == "seconds" else 1):
        rounds.append([costs(side, unit, too_high) for side in (stock, patched)])
        old, new = ({name: least(side, name) for name in side[0]} for side in zip(*rounds))
        both = [name for name in old if not isinstance(old[name], str)]
        too_high = [name for name in both if is_too_high(old[name], new[name], unit)]
        if not too_high:
            break
    for name in too_high:
        print(f"  HARMED {name}: {old[name]} {unit}, and patched {new[name]}")
    ratios = {n: new[n] / old[n] for n in both if old[n] > 10 * SLACK[unit] and n not in too_high}
    worst = max(ratios, key=ratios.get)
    print(
        f"Costs: {len(too_high)} of {len(both)} cases are too high. "
        f"Of the others, the highest is {ratios[worst]:.2f} times the {unit}: {worst}",
        flush=True,
    )
    return len(too_high)


def least(rounds, name):
    return min(each[name] for each in rounds if name in each)


def is_too_high(old, new, unit):
    """A text is the error of a case that failed."""
    return isinstance(new, str) or new > old * LIMITS[unit] + SLACK[unit]
