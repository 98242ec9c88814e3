"""Choose one category from two blocks, in neither of which it is the most frequent."""

import sys
from unittest import mock

try:
    import pandas as pd
    from ray.data.preprocessors import encoder
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if not hasattr(encoder, "compute_unique_value_indices"):
    print("This Ray counts categories in another way.")
    sys.exit(20)


def map_batches(function, **_):
    frames = [pd.DataFrame({"few": list(text), "all": list(text)}) for text in ("aaacc", "bbbcc")]
    return mock.Mock(iter_batches=lambda **_: map(function, frames))


got = encoder.compute_unique_value_indices(
    dataset=mock.Mock(map_batches=map_batches),
    columns=["few", "all"],
    key_gen=str,
    max_categories={"few": 1},
)
got = {column: sorted(values) for column, values in got.items()}
if got != {"few": ["c"], "all": ["a", "b", "c"]}:
    print(f"With a limit of one category for `few`, the encoder keeps {got}.")
    sys.exit(10)
