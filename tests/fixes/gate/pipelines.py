"""Generated pipelines: stock against patched, half patched against both, and against the oracle."""

import json
from collections import Counter

from tests.fixes.gate.answers import answers
from tests.fixes.gate.verdicts import HARMED, UNSTEADY, half_verdict, on_a_closer_look, verdict

WRONG, HUNG = "WRONG", "HUNG"
TRIES = 4
"""Some answers depend on the blocks that a sort happens to make, so a difference must repeat."""


def judge(label, pipelines, sides, decide):
    """`sides` are pairs of a driver and nodes. `decide` gets one answer of each. Gives failures."""
    first = list(zip(*(answers(*side, pipelines) for side in sides)))
    verdicts = [decide(*(found for (found,) in each)) for each in first]
    for at, each in enumerate(pipelines):
        if verdicts[at] == HARMED:
            verdicts[at] = on_a_closer_look(each, [found for (found,) in first[at]], sides, decide)
    doubtful = [at for at, found in enumerate(verdicts) if found == HARMED]
    again = zip(*(answers(*side, [pipelines[at] for at in doubtful], TRIES) for side in sides))
    for at, tries in zip(doubtful, again):
        *others, last = tries
        if any(decide(*before, mine) != HARMED for before in zip(*others) for mine in last):
            verdicts[at] = UNSTEADY
        else:
            print(f"  {HARMED} {json.dumps(pipelines[at])}")
            for (driver, nodes), found in zip(sides, tries):
                print(f"    {driver.fingerprint} on {nodes.fingerprint}: {str(found[0])[:600]}")
    counts = ", ".join(f"{number} {name}" for name, number in Counter(verdicts).most_common())
    print(f"{label}: {len(pipelines)} pipelines: {counts}", flush=True)
    return verdicts.count(HARMED)


def stock_against_patched(stock, patched, pipelines):
    return judge("Patched", pipelines, [(stock, stock), (patched, patched)], verdict)


def outcome(answer):
    if "error" in answer:
        return HUNG if answer["error"] == "It hung." else "an error"
    return {True: "right", False: WRONG, None: "not known to the oracle"}[answer["is_right"]]


def against_the_oracle(side, pipelines):
    """An error is allowed. Gives the number of wrong answers and hangs."""
    found = [answer for (answer,) in answers(side, side, pipelines)]
    for each, answer in zip(pipelines, found):
        if outcome(answer) in (WRONG, HUNG):
            print(f"  {outcome(answer)} {json.dumps(each)}")
        if outcome(answer) == WRONG:
            for name in ("values", "wanted"):
                print(f"    {name}: {' '.join(answer[name])[:600]}")
    outcomes = Counter(map(outcome, found))
    counts = ", ".join(f"{number} {name}" for name, number in outcomes.most_common())
    print(f"Oracle: {len(pipelines)} pipelines: {counts}", flush=True)
    return outcomes[WRONG] + outcomes[HUNG]


def half_patched(stock, patched, pipelines):
    whole = [(stock, stock), (patched, patched)]
    halves = {"A patched driver": (patched, stock), "Patched nodes": (stock, patched)}
    return sum(
        judge(name, pipelines, [*whole, half], half_verdict) for name, half in halves.items()
    )
