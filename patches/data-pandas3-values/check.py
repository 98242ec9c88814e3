"""Pandas blocks give the values and types that they gave before pandas 3."""

import sys
from contextlib import suppress


def stop(code, message):
    print(message)
    sys.exit(code)


try:
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import ray.data.extensions
    from ray.data._internal import pandas_block
    from ray.data._internal.arrow_block import ArrowBlockBuilder
    from ray.data._internal.arrow_ops import transform_pyarrow
    from ray.data.block import BlockAccessor
    from ray.data.preprocessors import HashingVectorizer, SimpleImputer, Tokenizer

    try:
        from ray.data.util import data_batch_conversion as conversion
    except ImportError:
        from ray.air.util import data_batch_conversion as conversion
except (ImportError, AttributeError) as error:
    stop(77, f"Ray Data cannot be imported: {error}")

with suppress(ImportError):  # some releases have both copies
    import ray.air.util.data_batch_conversion

try:
    conversion._cast_tensor_columns_to_ndarrays(pd.DataFrame({"n": [1]}))
except AttributeError as error:
    if "SettingWithCopyWarning" not in str(error):
        raise
    stop(77, "The defect that data-pandas3 fixes is in the way.")


def expect(is_right, defect):
    if not is_right:
        stop(10, f"With this pandas, {defect}.")


def frame():
    return pd.DataFrame({"n": [1, 2], "text": ["a", None]})


block = BlockAccessor.for_block(frame())
batch = block.to_numpy()
expect(batch["text"][1] is None, "missing text reaches map_batches as NaN")
expect(batch["n"].flags.writeable, "map_batches cannot write to a NumPy batch")
for is_public in (True, False):
    row = list(block.iter_rows(public_row_format=is_public))[-1]
    expect(row["text"] is None, "missing text is NaN in a row")
if hasattr(pandas_block, "PandasBlockColumnAccessor"):
    column = pandas_block.PandasBlockColumnAccessor(frame()["text"])
    expect(column.to_pylist() == ["a", None], "missing text reaches an aggregation as NaN")
for module in {conversion, sys.modules.get("ray.air.util.data_batch_conversion", conversion)}:
    batch = module._convert_batch_type_to_numpy(frame())
    expect(batch["text"][1] is None, "missing text reaches a preprocessor or a predictor as NaN")

# A Ray that never ran with pandas 3 has only written string. A later one keeps its own type.
text_type = pa.string() if hasattr(pandas_block, "_with_plain_text") else pa.large_string()
assert block.to_arrow()["text"].type == text_type
encoded = block.to_arrow().set_column(1, "text", pa.array([0, 1]))
expect(encoded.to_pandas()["text"].tolist() == [0, 1], "numbers that replace text become text")
ray.data.DataContext.get_current().enable_arrow_backed_pandas_conversion = False
encoded = BlockAccessor.for_block(pa.table(frame()).set_column(1, "text", pa.array([0, 1])))
expect(encoded.to_pandas()["text"].tolist() == [0, 1], "numbers that replace text become text")
returned = BlockAccessor.for_block(BlockAccessor.batch_to_block({"text": frame()["text"]}))
expect(list(returned.to_numpy()["text"]) == ["a", None], "a returned Series of text holds NaN")
expect(isinstance(returned.to_block(), pa.Table), "a returned Series of text is not kept in Arrow")


def join(*blocks, builder=pandas_block.PandasBlockBuilder):
    builder = builder()
    for each in blocks:
        builder.add_block(each)
    return BlockAccessor.for_block(builder.build())


labels = pd.MultiIndex.from_tuples([("a", 1), ("b", 2)])
batch = join(
    pd.DataFrame({"x": [0.5, 1.5], "text": ["a", None], "any": ["a", None]}, index=labels),
    pd.DataFrame({"x": [None], "text": [None], "any": [1]}),
).to_numpy()
expect(list(batch["text"]) == ["a", None, None], "missing text becomes NaN when blocks are joined")
expect(list(batch["any"]) == ["a", None, 1], "missing text becomes NaN when it meets another type")
expect(batch["x"].dtype == float, "a block with no values turns a column of numbers into objects")
large = pd.DataFrame({"n": pd.array([2**53 + 1], dtype="Int64")})
joined = join(large, pd.DataFrame({"n": [np.nan]})).to_pandas()
expect(int(joined["n"][0]) == 2**53 + 1, "a block with no values rounds large integers")
tables = [pa.table({"text": pa.array(["a"], kind)}) for kind in (pa.string(), pa.large_string())]
if hasattr(transform_pyarrow, "_with_agreed_text") and text_type == pa.string():
    assert transform_pyarrow.unify_schemas([table.schema for table in tables]).names == ["text"]
assert join(*tables, builder=ArrowBlockBuilder).num_rows() == 2
assert np.shape(join(pd.DataFrame({"x": [np.array([7])]})).to_numpy()["x"]) == (1, 1)

owner = frame()
assert np.shares_memory(BlockAccessor.for_block(owner).to_numpy()["n"], owner["n"].to_numpy())
BlockAccessor.for_block(owner[:1]).to_numpy()["n"][0] = 9
assert owner["n"].tolist() == [1, 2], "writing to a batch changed another frame"

imputer = SimpleImputer(["x"], strategy="constant", fill_value=0.5)
filled = imputer._transform_pandas(pd.DataFrame({"x": [None]}))
expect(filled["x"].dtype == float, "SimpleImputer leaves numbers as objects")


def split(text):
    expect(not isinstance(text, float), "missing text reaches a tokenizer as NaN")
    return [text or ""]


Tokenizer(["text"], split)._transform_pandas(frame())
HashingVectorizer(["text"], 2, split)._transform_pandas(frame())
