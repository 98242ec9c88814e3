"""Convert a choice between dictionaries to a search space of HyperOpt's."""

import builtins
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from unittest import mock


def decorator(*things, **_):
    return things[0] if things else decorator


def load(path):
    """Run one of Ray's files, with `stand_in` for all that it imports of FOREIGN."""

    def importer(name, *rest):
        return stand_in if name.startswith(FOREIGN) else __import__(name, *rest)

    file = Path(find_spec("ray").origin).parent / path
    if not file.exists():
        print(f"This Ray has no {path}.")
        sys.exit(20)
    module = sys.modules["loaded"] = ModuleType("loaded")
    module.__builtins__ = {**vars(builtins), "__import__": importer}
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


# The real modules take seconds to import.
FOREIGN = ("ray", "hyperopt", "numpy")
stand_in = mock.MagicMock(PublicAPI=decorator, DeveloperAPI=decorator, Deprecated=decorator)
sample = load("tune/search/sample.py")
for kind in ("Categorical", "Domain", "Float", "Integer", "Quantized", "Uniform"):
    setattr(stand_in, kind, getattr(sample, kind))
variants = load("tune/search/variant_generator.py")
stand_in.configure_mock(
    Searcher=object, parse_spec_vars=variants.parse_spec_vars, assign_value=variants.assign_value
)
stand_in.hp.choice = lambda _, values: values
convert = load("tune/search/hyperopt/hyperopt_search.py").HyperOptSearch.convert_search_space

values = [{"rate": 0.1}, {"rate": 0.01}]
converted = convert({"optimizer": sample.choice(values)})["optimizer"]
if converted != values:
    print(f"A choice of {values} becomes one of {converted}.")
    sys.exit(10)
assert convert({"constant": 1}) == {}
assert convert({"a": sample.choice([{"b": sample.choice([1, 2])}])}) == {"a": [{"b": [1, 2]}]}
