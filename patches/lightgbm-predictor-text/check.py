"""LightGBMPredictor hands the text of an array to its model as categories."""

import builtins
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

try:
    import numpy as np
    import pandas as pd
except ImportError:
    print("pandas is not installed.")
    sys.exit(77)


def decorator(*things, **_):
    return things[0] if things else decorator


# LightGBM takes seconds to import, and may not be installed.
FOREIGN = ("ray", "lightgbm")
stand_in = mock.MagicMock(Predictor=object, PublicAPI=decorator, Deprecated=decorator)
stand_in.TENSOR_COLUMN_NAME, stand_in._unwrap_ndarray_object_type_if_needed = "rows", np.stack


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    names = {"__name__": "loaded", "__builtins__": {**vars(builtins), "__import__": importer}}
    file = Path(find_spec("ray").origin).parent / path
    exec(compile(file.read_bytes(), file, "exec"), names)
    return SimpleNamespace(**names)


try:
    predict = load("train/lightgbm/lightgbm_predictor.py").LightGBMPredictor._predict_pandas
except FileNotFoundError:
    print("This Ray has no LightGBMPredictor.")
    sys.exit(20)

predictor = mock.Mock()
predictor.model.predict.return_value = [0.0]
predict(predictor, pd.DataFrame({"rows": [np.array([1, "a"], dtype=object)]}))
(frame,) = predictor.model.predict.call_args.args
if list(map(str, frame.dtypes)) != ["int64", "category"]:
    print("LightGBMPredictor leaves text as text with this pandas, and LightGBM refuses that.")
    sys.exit(10)
