"""Where Train leaves XGBoost to the package xgboost_ray, that can start its tracker."""

import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

if (Path(find_spec("ray").origin).parent / "train/xgboost/config.py").exists():
    print("This Ray starts the tracker itself.")
    sys.exit(0)

try:
    from xgboost_ray import main
except ImportError as error:
    print(f"xgboost_ray cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)

try:
    with mock.patch.object(main, "get_node_ip_address", return_value="127.0.0.1"):
        process, _ = main._start_rabit_tracker(1)
except TypeError:
    traceback.print_exc()
    print("XGBoostTrainer cannot start with this XGBoost.")
    sys.exit(10)
process.terminate()
process.join()
