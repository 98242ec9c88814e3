"""The most that raypatch reads of each kind of input, so that none can fill a node's memory."""

from raypatch.errors import PatchError

MIB = 1024 * 1024

INPUT_LIMIT = 16 * MIB
"""A diff, a pair file, or a JSON file in a folder of fixes."""
SELECTION_LIMIT = 64 * MIB
"""All the diffs of the selected fixes."""
STATE_LIMIT = 64 * MIB
"""A node's state file."""
RAY_FILE_LIMIT = 64 * MIB
"""One of Ray's files, installed or in a wheel."""
CONDA_LIST_LIMIT = 64 * MIB
"""conda's list of the files of one package."""
PAIR_COUNT_LIMIT = 10_000
"""The files that one fix changes."""


def too_large(name: str, limit: int) -> PatchError:
    return PatchError(
        f"{name} is larger than the limit of {limit // MIB} MiB.",
        "Check that it is the right file, or split the change.",
    )
