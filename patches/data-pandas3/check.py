"""Ray Data converts a frame's tensor column, reads a row, splits text and fills in missing values.

The check of data-pandas3-values runs with this fix in place, and tests the rest of it.
"""

import sys
import traceback


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import numpy as np
    import pandas as pd
    from ray.data.block import BlockAccessor
    from ray.data.extensions import TensorArray
    from ray.data.preprocessors import SimpleImputer, Tokenizer

    try:
        from ray.data.util import data_batch_conversion as conversion
    except ImportError:
        from ray.air.util import data_batch_conversion as conversion
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")

defects = []
try:
    frame = pd.DataFrame({"x": TensorArray(np.eye(2))})
    frame = conversion._cast_tensor_columns_to_ndarrays(frame)
    conversion._cast_ndarray_columns_to_tensor_extension(pd.DataFrame({"n": [1]}))
    assert [row.tolist() for row in frame["x"]] == [[1, 0], [0, 1]], frame
except AttributeError as error:
    if "SettingWithCopyWarning" not in str(error):
        raise
    traceback.print_exc()
    defects.append("Ray Data cannot convert any frame with this pandas, so to_pandas fails.")

try:
    block = BlockAccessor.for_block(pd.DataFrame({"n": [7]}))
    assert next(iter(block.iter_rows(public_row_format=False)))["n"] == 7
except KeyError as error:
    if error.args != (0,):
        raise
    defects.append("A row of a pandas block cannot be read with this pandas.")

try:
    frame = Tokenizer(["text"])._transform_pandas(pd.DataFrame({"text": ["a b"]}))
    assert list(frame["text"][0]) == ["a", "b"], frame
except TypeError as error:
    if "for dtype 'str'" not in str(error):
        raise
    traceback.print_exc()
    defects.append("Tokenizer fails with this pandas.")

imputer = SimpleImputer(["n"], strategy="constant", fill_value=7.0)
if imputer._transform_pandas(pd.DataFrame({"n": [1.0, None]}))["n"].tolist() != [1, 7]:
    defects.append("With this pandas, SimpleImputer leaves the missing values in.")
if defects:
    stop(10, defects[0])
