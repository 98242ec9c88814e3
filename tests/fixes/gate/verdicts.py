"""Whether a difference between stock's answer and patched Ray's is a cure, or harm."""

import json
import re

from raypatch.node.catalog.builtin import builtin
from tests.fixes.gate.answers import answers

SAME, CURED, STILL_FAILS, STILL_WRONG = "same", "cured", "fail on both", "wrong on both"
REFUSED, UNSTEADY, HARMED = "refused by a guard", "unsteady on stock too", "HARMED"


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


def after_each_step(pipeline, sides, sink=("iter_batches", "pyarrow", 100)):
    """For each start of the pipeline, every side's answer."""
    steps = pipeline["steps"]
    starts = [{**pipeline, "steps": steps[:n], "sink": sink} for n in range(len(steps) + 1)]
    found = zip(*(answers(*side, starts) for side in sides))
    return [[answer for (answer,) in each] for each in found]


def has_a_cured_pandas_block(pipeline, answered, sides):
    """An older Ray holds some values only in a pandas block, whose rows have NumPy's numbers."""
    before, after = (
        {re.sub("(64|_)$", "", each) for each in answered[at]["types"]} for at in (0, -1)
    )
    return before == after and any(
        found[0].get("is_right") is False and found[-1].get("is_right")
        for found in after_each_step(pipeline, sides, ("take_all",))
    )


def depends_on_its_blocks(pipeline, patched, stock):
    """Whether stock itself gives the patched answer, if all rows are in one block."""
    ((whole,),) = answers(*stock, [{**pipeline, "blocks": [sum(pipeline["blocks"])]}])
    return whole == patched


def by_its_blocks(pipeline, answered, sides, decide):
    """A batch may hide that stock pickled a column, and so may a later step. Arrow shows it."""
    unexplained = retyped(answered[0], answered[-1])
    for found in after_each_step(pipeline, sides):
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
        is_other = is_alike and stock["values"] != patched["values"]
        if is_other and depends_on_its_blocks(pipeline, patched, sides[0]):
            return CURED
        found = by_a_simpler_one(pipeline, patched, sides, decide)
    if found != HARMED or not only_types_differ(stock, patched):
        return found
    if skips_a_step(pipeline, answered, sides[0]):
        return CURED
    if "write" in pipeline["sink"][0]:
        return HARMED
    if has_a_cured_pandas_block(pipeline, answered, sides):
        return CURED
    return by_its_blocks(pipeline, answered, sides, decide)
