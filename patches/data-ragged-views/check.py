"""Store slices of one array, of several lengths, as a column of tensors."""

import sys

try:
    import numpy as np
    from ray.data.extensions import ArrowVariableShapedTensorArray
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

whole = np.arange(20)
for rows in (
    [whole[10:13], whole[13:20]],
    [whole[5:9]],
    [whole.view("f8")[:3], whole.view("f8")[3:5]],
    [whole[:3], whole[3:10]],
):
    column = np.empty(len(rows), object)
    for number, row in enumerate(rows):
        column[number] = row
    stored = ArrowVariableShapedTensorArray.from_numpy(column).storage
    got, wanted = stored.field("data").to_pylist(), [row.tolist() for row in rows]
    if got != wanted:
        print(f"The tensors {wanted} are stored as {got}.")
        sys.exit(10)
