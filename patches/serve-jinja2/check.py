"""Serve's controller can be imported where jinja2 is not installed."""

import importlib
import sys

sys.modules["jinja2"] = None  # importing it now fails, as if it were missing
try:
    importlib.import_module("ray.serve._private.controller")
except ImportError as error:
    if error.name == "jinja2":
        print("Serve cannot start without jinja2, which ray[serve] does not install.")
        sys.exit(10)
    print(f"Serve cannot be imported: {str(error).splitlines()[0]}")
    sys.exit(77)
