"""Read with a filter, through a stand-in for Lance, and look at the options that were passed."""

import inspect
import sys
from unittest import mock

try:
    from ray.data import read_api
except (ImportError, AttributeError) as error:
    print(f"Cannot import the part of Ray to check: {error}")
    sys.exit(77)

kind = getattr(read_api, "LanceDatasource", None)
if not kind or "scanner_options" not in inspect.signature(kind).parameters:
    print("This Ray has no options for Lance's scanner.")
    sys.exit(20)

sys.modules["lance"] = mock.MagicMock()
options = {"batch_size": 5}
source = kind("table", filter="a > 1", scanner_options=options)
if options != {"batch_size": 5}:
    print(f"After a read with a filter, the caller's options are {options}.")
    sys.exit(10)
assert source.scanner_options == {"batch_size": 5, "filter": "a > 1"}
