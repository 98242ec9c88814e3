"""Set up a searcher and a scheduler that were written for an earlier Ray."""

import runpy
import sys
from importlib.util import find_spec
from pathlib import Path


class Searcher:
    def set_search_properties(self, metric, mode, config):
        return metric, mode, config


class Scheduler:
    def set_search_properties(self, metric, mode):
        return metric, mode


tune = Path(find_spec("ray").origin).parent / "tune"  # which takes seconds to import
for folder, own, given in (
    ("search", Searcher(), ("loss", "min", {})),
    ("schedulers", Scheduler(), ("loss", "min")),
):
    names = runpy.run_path(str(tune / folder / "util.py"))
    set_up = names["_set_search_properties_backwards_compatible"]
    try:
        assert set_up(own.set_search_properties, *given, num_samples=1) == given
    except TypeError:
        print(f"With this Python, Tune refuses a custom {type(own).__name__} of the older form.")
        sys.exit(10)
