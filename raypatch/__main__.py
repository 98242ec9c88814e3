"""Where the command, `python -m raypatch` and a bundle all start."""

from __future__ import annotations

import gc
import os
import sys

from raypatch.node import repeat


def command() -> None:
    code = 0
    if not repeat.answered(sys.argv[1:]):
        gc.set_threshold(100_000)  # or a short run spends much of its time collecting garbage
        code = main(sys.argv[1:])
    os._exit(code)  # nothing is buffered, and Python's own shutdown is slow


def main(words: list[str]) -> int:
    """The full path. Gives the exit code."""
    from raypatch.cli.main import run

    return run(words)


if __name__ == "__main__":
    # `python -m` puts the working folder first, and the `raypatch` command does not.
    if os.path.isdir(sys.path[0] or ".") and os.path.samefile(sys.path[0] or ".", "."):
        sys.path.append(sys.path.pop(0))
    command()
