"""Where the command, `python -m raypatch` and a bundle all start."""

from __future__ import annotations

import os
import sys

from raypatch import __version__
from raypatch.node import settled


def main(words: list[str]) -> int:
    """The full path, which does all the work. Gives the exit code."""
    from raypatch.node import IN_BUNDLE, commands
    from raypatch.node.commands import main

    if IN_BUNDLE:
        return main.run(words, [commands])
    from raypatch.desk import commands as desk_commands

    return main.run(words, [commands, desk_commands])


def run(bundled: dict[str, object] | None = None) -> None:
    """`bundled` says what a bundle was made with."""
    if not settled.run(sys.argv[1:], __version__, bundled):
        import gc

        gc.set_threshold(100_000)  # or a short run spends a tenth of its time collecting garbage
        code = main(sys.argv[1:])
        gc.freeze()  # or exiting spends a tenth of a short run on collecting garbage
        sys.exit(code)


def command() -> None:
    """The `raypatch` script. Its process ends at once, without Python freeing every object."""
    try:
        run()
    except SystemExit as ending:
        if type(ending.code) is not int:
            raise
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (AttributeError, OSError):  # closed or full, which the usual exit reports
            raise ending from None
        os._exit(ending.code)


if __name__ == "__main__":
    # `python -m` puts the working folder first, and the `raypatch` command does not.
    if os.path.isdir(sys.path[0] or ".") and os.path.samefile(sys.path[0] or ".", "."):
        sys.path.append(sys.path.pop(0))
    run()
