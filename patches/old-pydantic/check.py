"""Import Ray's use of pydantic with a stand-in for pydantic 1.8, which has no `__version__`."""

import importlib.util
import runpy
import sys
import traceback
from unittest import mock

places = ["ray._private", *(["ray._common"] if importlib.util.find_spec("ray._common") else [])]
found = filter(None, (importlib.util.find_spec(f"{place}.pydantic_compat") for place in places))
path = next(found).origin


def load(**version):
    with mock.patch.dict(sys.modules, pydantic=mock.Mock(__spec__=None, __path__=[], **version)):
        sys.modules.pop("pydantic.v1", None)
        return runpy.run_path(path)


try:
    load(__version__="1.10.0")
except ImportError:
    sys.exit(0)  # This Ray needs pydantic 2.
try:
    load()
except ModuleNotFoundError:
    traceback.print_exc()
    print("Ray takes pydantic 1.8 for pydantic 2, and cannot start with it.")
    sys.exit(10)
