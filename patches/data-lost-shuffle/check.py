"""Optimize the plan of `take`, and see whether the dataset that it came from still shuffles."""

import sys

try:
    import ray.data  # noqa: F401
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

try:
    from ray.data._internal.logical.rules.randomize_blocks import ReorderRandomizeBlocksRule
except ImportError:
    print("This Ray does not move a shuffle of blocks.")
    sys.exit(20)

from ray.data._internal.logical.operators.all_to_all_operator import RandomizeBlocks
from ray.data._internal.logical.operators.input_data_operator import InputData
from ray.data._internal.logical.operators.map_operator import MapRows
from ray.data._internal.logical.operators.one_to_one_operator import Limit


def steps(last):
    return [type(each) for each in last.post_order_iter()]


dataset = MapRows(MapRows(RandomizeBlocks(InputData(input_data=[])), dict), dict)
rule = ReorderRandomizeBlocksRule()
assert RandomizeBlocks in steps(rule._apply(Limit(dataset, 1)))
if RandomizeBlocks not in steps(dataset):
    print("After take(), a dataset has lost its randomize_block_order.")
    sys.exit(10)
assert steps(rule._apply(dataset)) == [InputData, MapRows, MapRows, RandomizeBlocks]
