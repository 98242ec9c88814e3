"""Run the parts of Ray that used pkg_resources, with the setuptools that is installed, if any."""

import ast
import importlib
import sys
from importlib.util import find_spec
from pathlib import Path

# These need packages that may be missing here, so their imports are run without them.
OTHERS = [
    "__init__.py",
    "air/util/tensor_extensions/arrow.py",
    "data/__init__.py",
    "data/_internal/arrow_block.py",
    "data/_internal/util.py",
    "rllib/algorithms/algorithm.py",
]


def import_what_they_use_of_it(path):
    text = path.read_text("utf-8") if path.exists() else ""
    for node in ast.walk(ast.parse(text if "pkg_resources" in text else "")):
        name = getattr(node, "module", None) or getattr(node, "name", getattr(node, "id", None))
        if (name or "").split(".")[0] == "pkg_resources":
            importlib.import_module(name)


try:
    importlib.import_module("ray.job_submission")
    # Ray Data imports a private part of pkg_resources. So does this, which needs no pandas.
    utils = importlib.import_module("ray._private.utils")
    if hasattr(utils, "_add_creatable_buckets_param_if_s3_uri"):
        utils._add_creatable_buckets_param_if_s3_uri("file:///data")
    for other in OTHERS:
        import_what_they_use_of_it(Path(find_spec("ray").origin).parent / other)
except ImportError as error:
    if (error.name or "").split(".")[0] == "pkg_resources":
        print("Parts of Ray fail to import, as they need the pkg_resources of an old setuptools.")
        sys.exit(10)
    print(f"Ray's job client cannot be imported here: {error}.")
    sys.exit(77)
print("Ray imports with the packages that are installed here.")
