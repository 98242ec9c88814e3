"""All that runs on a node. A bundle holds this, and the commands that are named here."""

import os

NODE_COMMANDS = (
    "apply",
    "audit",
    "constraints",
    "diff",
    "exec",
    "explain",
    "list",
    "revert",
    "serve",
    "status",
    "verify",
)

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
IN_BUNDLE = not os.path.isdir(PACKAGE)

if IN_BUNDLE:
    BUILTIN_FIXES = os.path.dirname(PACKAGE)
    """Where the built-in fixes are: the bundle's own file, or else a folder."""
elif os.path.isdir(f"{PACKAGE}/patches"):
    BUILTIN_FIXES = f"{PACKAGE}/patches"
else:  # a checkout has them beside the package
    BUILTIN_FIXES = f"{os.path.dirname(PACKAGE)}/patches"
