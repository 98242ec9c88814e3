"""A tox environment that ran nothing says SKIP, and not OK."""

from tox.plugin import impl
from tox.tox_env.errors import Skip

NOTHING_RAN = 77  # as in tests/support/needs.py, which needs pytest


@impl
def tox_after_run_commands(exit_code):
    if exit_code == NOTHING_RAN:
        raise Skip("this machine lacks what its tests need")
