"""Generated pipelines: stock against patched, half patched against both, and against the oracle."""

import ast
import hashlib
import json
import re
import signal
from collections import Counter
from pathlib import Path

from raypatch.desk.stock.installer import cache_path
from raypatch.node.catalog.builtin import builtin
from tests.fixes.answers.sides import QUIET
from tests.fixes.workload.cluster import cluster
from tests.support import needs

SAME, CURED, STILL_FAILS, STILL_WRONG = "same", "cured", "fail on both", "wrong on both"
REFUSED, UNSTEADY, HARMED = "refused by a guard", "unsteady on stock too", "HARMED"
WRONG, HUNG = "WRONG", "HUNG"
TRIES = 4
"""Some answers depend on the blocks that a sort happens to make, so a difference must repeat."""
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


def verdict(stock, patched):
    """A job that was right on stock must give the same values and the same types."""
    if "error" in stock:
        if "error" in patched:
            return STILL_FAILS
        # An error is better than a wrong answer.
        return HARMED if patched["is_right"] is False else CURED
    if stock["is_right"] is False:
        return STILL_WRONG if patched.get("is_right") is False else CURED
    if stock == patched:
        return SAME
    if only_types_differ(stock, patched) and not pickled(patched):
        return CURED if retyped(stock, patched) <= pickled(stock) else HARMED
    return REFUSED if names_a_switch(patched.get("error", "")) else HARMED


def only_types_differ(stock, patched):
    return stock != patched and {**stock, "types": None} == {**patched, "types": None}


def columns_of(types):
    return {each.partition(":")[0] for each in types}


def pickled(answer):
    """Its pickled columns. One that is not has None for a missing value, and no mark of pandas."""
    marks = re.compile("arrow_pickled_object|NaTType|NAType")
    return columns_of(filter(marks.search, answer["types"]))


def retyped(stock, patched):
    return columns_of({*stock["types"]} ^ {*patched["types"]})


def names_a_switch(message):
    switches = (fix.switch.partition("=")[0] for fix in builtin().fixes.values())
    return any(switch in message for switch in switches if switch)


def half_verdict(stock, patched, mixed):
    """It may act as either. A job that stock got wrong need not be cured."""
    found = SAME if mixed == patched else verdict(stock, mixed)
    return STILL_WRONG if found == HARMED and "error" in stock else found


def by_a_simpler_one(pipeline, answer, sides, decide):
    """The oracle knows no preprocessor, not every aggregate, and not every type in JSON.

    If stock Ray is wrong even without those, it was not right with them.
    """
    plainer = {"aggregate_groups": ("count_groups", ["key"])}
    steps = [plainer.get(step[0], step) for step in pipeline["steps"] if step[0] != "preprocess"]
    is_json = pipeline["sink"][0] == "write_json"
    for sink in [pipeline["sink"], *[("iter_batches", "pandas", 100), ("take_all",)] * is_json]:
        simpler = {**pipeline, "steps": steps, "sink": sink}
        found = [answers(*side, [simpler])[0][0] for side in sides]
        if found[0].get("is_right") is False:
            return decide(*found)
        if found[-1].get("is_right") and sorted(found[-1]["values"]) == answer.get("values"):
            return CURED
    return HARMED


def by_its_blocks(pipeline, answered, sides, decide):
    """A batch may hide that stock pickled a column, and so may a later step. Arrow shows it."""
    steps, sink = pipeline["steps"], ("iter_batches", "pyarrow", 100)
    starts = [{**pipeline, "steps": steps[:n], "sink": sink} for n in range(len(steps) + 1)]
    unexplained = retyped(answered[0], answered[-1])
    for each in zip(*(answers(*side, starts) for side in sides)):
        found = [answer for (answer,) in each]
        if found[0].get("is_right") and decide(*found) == CURED:
            unexplained -= pickled(found[0])
    return HARMED if unexplained else CURED


def skips_a_step(pipeline, answered, stock):
    """Most steps change no value, so only a type may show that stock Ray did not run one.

    Unfused, it then answers as patched Ray does. It gives its fused answer without its first steps.
    """
    steps = pipeline["steps"]
    ends = [{**pipeline, "steps": steps[n:], "fused": False} for n in range(len(steps))]
    whole, *shorter = [answer for (answer,) in answers(*stock, ends)] or [None]
    return pipeline["fused"] and whole == answered[-1] and answered[0] in shorter


def has_its_input(pipeline, answer):
    """Whether each row has its generated values, and a key.

    A preprocessor changes ids and keys, so any will do.
    """
    steps = [step[0] for step in pipeline["steps"]]

    def allowed(row, name, values):
        if "preprocess" in steps or "id" not in row:
            return values
        is_left_out = name == "x" and "leave_out_values" in steps and row["id"] % 3 == 0
        return [None if is_left_out else values[row["id"] % 100]]

    return all(
        row.get(name) in allowed(row, name, column["values"]) and row.get("key", "") is not None
        for row in map(json.loads, answer["values"])
        for name, column in zip("xy", pipeline["columns"])
    )


def on_a_closer_look(pipeline, answered, sides, decide):
    """The verdict on answers that differ, though the oracle did not call stock's wrong."""
    stock, patched = answered[0], answered[-1]
    found = HARMED
    if stock.get("is_right", True) is None:
        is_alike = len(stock["values"]) == len(patched.get("values", ())) > 0
        if is_alike and has_its_input(pipeline, patched) and not has_its_input(pipeline, stock):
            return CURED
        found = by_a_simpler_one(pipeline, patched, sides, decide)
    if found != HARMED or not only_types_differ(stock, patched):
        return found
    if skips_a_step(pipeline, answered, sides[0]):
        return CURED
    is_written = "write" in pipeline["sink"][0]
    return HARMED if is_written else by_its_blocks(pipeline, answered, sides, decide)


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
