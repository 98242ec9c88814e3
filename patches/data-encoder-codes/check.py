"""Encode a column that has the type `string` of pandas."""

import sys

try:
    import pandas as pd
    import pyarrow as pa
    from ray.data.preprocessors import OneHotEncoder, OrdinalEncoder
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

if "_transform_arrow" not in vars(OrdinalEncoder):
    print("This Ray encodes only with pandas.")
    sys.exit(20)

for kind, wanted in {OrdinalEncoder: [1, 0], OneHotEncoder: [[0, 1], [1, 0]]}.items():
    encoder = kind(["text"])
    encoder.stats_, encoder._fitted = {"unique_values(text)": {"a": 0, "b": 1}}, True
    frame = pd.DataFrame({"text": ["b", "a"], "other": ["c", "d"]}, dtype="string[python]")
    try:
        result = encoder.transform_batch(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        print(f"{kind.__name__} fails on a column of type string: {error}")
        sys.exit(10)
    got = [getattr(code, "tolist", lambda code=code: code)() for code in result["text"]]
    if got != wanted or result["other"].dtype != "string":
        print(f"{kind.__name__} encodes b and a as {got}.")
        sys.exit(10)
