"""Ray Data converts a frame's tensor column to plain arrays, and fills in missing values."""

import sys


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import numpy as np
    import pandas as pd
    from ray.data.extensions import TensorArray
    from ray.data.preprocessors import SimpleImputer

    try:
        from ray.data.util import data_batch_conversion as conversion
    except ImportError:
        from ray.air.util import data_batch_conversion as conversion
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")

try:
    frame = pd.DataFrame({"x": TensorArray(np.eye(2))})
    frame = conversion._cast_tensor_columns_to_ndarrays(frame)
    conversion._cast_ndarray_columns_to_tensor_extension(pd.DataFrame({"n": [1]}))
except AttributeError as error:
    if "SettingWithCopyWarning" not in str(error):
        raise
    stop(10, "Ray Data cannot convert any frame with this pandas, so to_pandas fails.")
assert [row.tolist() for row in frame["x"]] == [[1, 0], [0, 1]], frame

imputer = SimpleImputer(["n"], strategy="constant", fill_value=7.0)
if imputer._transform_pandas(pd.DataFrame({"n": [1.0, None]}))["n"].tolist() != [1, 7]:
    stop(10, "With this pandas, SimpleImputer leaves the missing values in.")
